package main

// Each script hands the words up to the cursor to "cordon completion suggest",
// and shows the answer. None of them evaluates it.

const bashCompletion = `# In ~/.bashrc: eval "$(cordon completion bash)"
_cordon() {
  local line=${COMP_LINE:0:COMP_POINT} words answer candidate
  # COMP_WORDS is also split at = and :
  read -ra words <<<"$line"
  [[ $line != *[[:space:]] ]] || words+=("")
  mapfile -t answer < <("${1/#\~/$HOME}" completion suggest -- "${words[@]:1}" 2>/dev/null)
  local kept=${words[-1]%"$2"}
  COMPREPLY=()
  for candidate in "${answer[@]:1}"; do
    candidate=${candidate%%$'\t'*}
    candidate=${candidate#"$kept"}
    if [[ ${answer[0]} != files && $candidate == *[^[:alnum:]_,./=-]* ]]; then
      printf -v candidate %q "$candidate"
    fi
    COMPREPLY+=("$candidate")
  done
  if [[ ${answer[0]-} == files ]]; then
    compopt -o default -o filenames 2>/dev/null
    ((${#COMPREPLY[@]} == 0)) || mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
  fi
}
complete -F _cordon cordon
`

const zshCompletion = `#compdef cordon
# In ~/.zshrc, after compinit: eval "$(cordon completion zsh)"
_cordon() {
  local -a answer candidates
  local candidate ret=1
  answer=("${(@f)$(${(Q)words[1]/#\~/$HOME} completion suggest -- "${(@Q)words[2,CURRENT]}" 2>/dev/null)}")
  for candidate in "${(@)answer[2,-1]}"; do
    candidate=${${candidate//\\/\\\\}//:/\\:}
    candidates+=("${candidate/$'\t'/:}")
  done
  _describe cordon candidates && ret=0
  if [[ $answer[1] == files ]]; then
    compset -P '--[^=]#='
    _files && ret=0
  fi
  return ret
}
if [[ $funcstack[1] == _cordon ]]; then _cordon "$@"; else compdef _cordon cordon; fi
`

const fishCompletion = `# In ~/.config/fish/config.fish: cordon completion fish | source
function __cordon_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l program (string replace -r '^~' $HOME -- $words[1])
    set -l answer ($program completion suggest -- $words[2..] "$word" 2>/dev/null)
    string join \n -- $answer[2..]
    if test "$answer[1]" = files
        # With a command that it does not know, fish completes files.
        complete -C "__cordon_files $word"
    end
end
complete -c cordon -f -a '(__cordon_complete)'
`
