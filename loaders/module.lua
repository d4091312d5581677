-- The lines above set chooser, bundle, level and layout.
-- luacheck: read globals chooser bundle level layout
-- luacheck: read globals capture family mode prereq pushenv setenv whatis
whatis("UCX and Open MPI settings tuned by hatmpi")
family("hatmpi")

local function quoted(text)
  return "'" .. text:gsub("'", "'\\''") .. "'"
end

local function ask(action)
  -- Lmod would run it with a library path of its own, under which Open MPI may find another UCX.
  return capture(table.concat({
    "LD_LIBRARY_PATH=" .. quoted(os.getenv("LD_LIBRARY_PATH") or ""), "/bin/sh", quoted(chooser), action,
    quoted(chooser .. ":" .. bundle .. ":" .. level .. layout), quoted(bundle), quoted(level), quoted(layout),
  }, " "))
end

local function steps(action)
  return ask(action):gmatch("([^\n]+)\n([^\n]+)\n([^\n]+)")
end

local function is_a_record(name)
  return name:sub(1, 7) == "HATMPI_"
end

if mode() == "unload" then
  -- In this mode, pushenv puts the earlier value back and setenv removes a variable.
  for step, name in steps("unload") do
    if step == "leave" then
      setenv("__LMOD_STACK_" .. name, "")
    elseif step == "unset" then
      (is_a_record(name) and setenv or pushenv)(name, "")
    end
  end
elseif mode() == "load" or mode() == "show" then
  local required = ask("requires")
  if required ~= "" then prereq(required) end
  for step, name, value in steps(mode()) do
    if step == "require" and name ~= required then
      prereq(name)
    elseif step == "copy" and mode() == "load" then
      setenv(name, os.getenv(value) or "")
    elseif step == "set" then
      (is_a_record(name) and setenv or pushenv)(name, value)
    end
  end
end
