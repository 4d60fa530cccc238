echo "$GREETING"
echo "scratch" >/tmp/note && echo "/tmp is writable, and private"
touch new-file 2>/dev/null || echo "this directory is read-only"
[ -e ~/.ssh ] || echo "your keys are not here"
