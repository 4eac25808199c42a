# Bash completion for firnfs.
_firnfs() {
  local word=${COMP_WORDS[COMP_CWORD]} choices=(-d)
  case ${COMP_WORDS[COMP_CWORD - 1]} in
    --format) choices=(-W 'csv tsv jsonl table') ;;
    -f) choices=(-f) ;;
    -o) choices=(-W 'clock=manual sync=normal map= safe_csv ro allow_other auto_unmount listen= cert= key= insecure session_timeout= variable_substitution=true') ;;
    *)
      if [[ $word == -* ]]; then
        choices=(-W '-f -D -o --format --json --check --listen --cert --key --insecure --help --version')
      elif ((COMP_CWORD == 1)); then
        choices=(-d -W 'unmount serve sql status backup export check')
      fi
      ;;
  esac
  mapfile -t COMPREPLY < <(compgen "${choices[@]}" -- "$word")
}
complete -o filenames -F _firnfs firnfs
