# shellcheck shell=sh disable=SC2154  # The line above this one sets hatmpi_chooser and hatmpi_action.
hatmpi_steps=$(/bin/sh "$hatmpi_chooser" "$hatmpi_action" shell) || hatmpi_steps=
while read -r hatmpi_action && read -r hatmpi_name && IFS= read -r hatmpi_value; do
  case $hatmpi_action in
    set) export "$hatmpi_name=$hatmpi_value" ;;
    copy) eval "export $hatmpi_name=\"\$$hatmpi_value\"" ;;
    unset) unset "$hatmpi_name" ;;
  esac
done <<HATMPI_END
$hatmpi_steps
HATMPI_END
unset hatmpi_chooser hatmpi_action hatmpi_steps hatmpi_name hatmpi_value
