set hatmpi_steps = ( "`/bin/sh "\$"hatmpi_chooser:q $hatmpi_action shell`" )
while ( $#hatmpi_steps > 2 )
  set hatmpi_action = $hatmpi_steps[1]
  set hatmpi_name = $hatmpi_steps[2]
  if ( $hatmpi_action == set ) then
    setenv $hatmpi_name $hatmpi_steps[3]:q
  else if ( $hatmpi_action == copy ) then
    eval 'setenv '$hatmpi_name' "${'$hatmpi_steps[3]'}"'
  else if ( $hatmpi_action == unset ) then
    unsetenv $hatmpi_name
  endif
  shift hatmpi_steps
  shift hatmpi_steps
  shift hatmpi_steps
end
unset hatmpi_chooser hatmpi_action hatmpi_steps hatmpi_name
