# What a reader does without being told: moves an old key aside, and starts a server elsewhere.
set -e -o pipefail

in_background() {
  "$FLIPMARK" "$@" >>server.log 2>&1 &
  local port=8080
  [[ $* =~ --port\ ([0-9]+) ]] && port=${BASH_REMATCH[1]}
  until curl -fso /dev/null "localhost:$port/$health"; do
    kill -0 $! || { cat server.log >&2 && return 1; }
    sleep 0.1
  done
}

flipmark() {
  case " $* " in
  " serve "*) health=healthz in_background "$@" ;;
  " audit "*) # Two short answers show that it runs; tests/llama has it find the mark.
    health=health in_background wrap -k my.key -- llama-server -m model.gguf -t 1 -c 512 --fit off
    "$FLIPMARK" "$@" --questions 1 --temperatures 1 --max-tokens 32 --expect 0 || [ $? = 3 ]
    ;;
  *" llama-server "*) health=health in_background "$@" ;;
  *" llama-cli "*) "$FLIPMARK" "$@" --single-turn -p Go -n 9 -t 1 ;;
  *" -o my.key "*) mv my.key kept.key && "$FLIPMARK" "$@" && mv kept.key my.key ;;
  *" -k vllm.key "*) "$FLIPMARK" "$@" || [ $? = 1 ] ;; # No text here has vLLM's mark.
  *) "$FLIPMARK" "$@" ;;
  esac
}

build/flipmark() { flipmark "$@"; }
pdftotext() { cat essay.txt; }
