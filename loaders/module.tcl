# The lines above set chooser, bundle, level and layout.
module-whatis "UCX and Open MPI settings tuned by hatmpi"
if {[llength [info commands family]]} {family hatmpi} else {conflict hatmpi}

proc ask {action} {
  global chooser bundle level layout
  set failed [catch {exec /bin/sh $chooser $action $chooser:$bundle:$level$layout $bundle $level $layout 2>@stderr} answer]
  return [expr {$failed ? {} : [split $answer "\n"]}]
}

# With an optional requirement, a switch of the MPI loads this module again, and is never refused.
proc follow_the_mpi {} {
  global env ModuleToolVersion
  if {![info exists env(LOADEDMODULES)] || ![info exists ModuleToolVersion]} return
  if {[versioncmp $ModuleToolVersion 5.2] < 0} return
  foreach loaded [split $env(LOADEDMODULES) :] {
    set name [regsub {/[^/]*$} $loaded {}]
    if {[regexp -nocase {(^|[^a-z])((open-?|o)?mpi|hpc-?x|ucx)([^a-z]|$)} $name]} {prereq --optional $name}
  }
}

if {[module-info mode remove]} {
  # In this mode, setenv removes a variable and unsetenv with a value sets it.
  array set before [array get env]
  foreach {step name value} [ask unload] {
    if {$step eq "unset"} {setenv $name {}}
    if {$step eq "copy"} {unsetenv $name $before($value)}
  }
} elseif {[module-info mode load] || [module-info mode display]} {
  set loads [module-info mode load]
  set required [lindex [ask requires] 0]
  if {$required ne ""} {prereq $required}
  follow_the_mpi
  foreach {step name value} [ask [expr {$loads ? "load" : "show"}]] {
    if {$step eq "require" && $name ne $required} {prereq $name}
    # A variable that was removed earlier in the same command is still here, and empty.
    if {$step eq "copy" && $loads && $env($value) ne ""} {setenv $name $env($value)}
    if {$step eq "set"} {setenv $name $value}
  }
}
