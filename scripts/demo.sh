#!/bin/sh
# Usage: demo.sh COMMAND MODEL
# Marks a real answer, reformats it and finds the mark, then finds none in a human text.
set -eu
[ $# -eq 2 ] || { echo "usage: $0 COMMAND MODEL" >&2; exit 2; }
command=$(realpath "$1")
model=$(realpath "$2")
human=$(realpath "$(dirname "$0")/demo_human.txt")
prompt="How do I plan a vegetable garden? Give me the steps."

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
trap 'exit 130' INT TERM
cd "$folder"
ln -s "$model" model.gguf
cp "$human" human.txt

step() { printf '\n== %s\n' "$1"; }
failed() { echo "The demo failed: $1" >&2; exit 1; }
flipmark() {
  printf '$ flipmark'
  for word; do
    case $word in *" "*) printf ' "%s"' "$word" ;; *) printf ' %s' "$word" ;; esac
  done
  echo
  "$command" "$@"
}

step "Make a secret key, which serves every model"
flipmark keygen --words -o demo.key

step "Have the model write under the mark"
echo "\$ flipmark generate -k demo.key -m model.gguf -n 200 --ensure 150 \"$prompt\" | tee answer.txt"
# A small model now and then stops after a few words, which cannot carry a mark. The receipt says so.
for attempt in 1 2 3; do
  { "$command" generate -k demo.key -m model.gguf -n 200 --ensure 150 "$prompt" 2>receipt ||
    touch broke; } | tee answer.txt
  echo
  cat receipt
  [ ! -e broke ] || failed "the model could not be run"
  grep -q "NOT DETECTABLE" receipt || break
  [ $attempt -eq 3 ] || step "Ask again"
done

step "Reformat it: no capitals, numbers, bold or list markers, and new line breaks"
tr -d '*#0-9' <answer.txt | tr 'A-Z\n-' 'a-z  ' | tr -s ' ' | fold -s -w 60 | tee copy.txt
echo

step "Find the mark, from the copy and the key alone"
flipmark detect -k demo.key copy.txt || failed "the mark was not found in the model's answer"

step "Test a human text: the start of Abraham Lincoln's Gettysburg Address (1863, public domain)"
cat human.txt
echo
status=0
flipmark detect -k demo.key human.txt || status=$?
[ $status -eq 1 ] || failed "the human text did not get the verdict no-evidence"

printf '\nBoth verdicts are right: the answer is marked, and the human text shows no mark.\n'
