# Usage: unshare -rn sh offline.sh COMMAND. Runs it where there is only loopback, with vendors.py as the outside world.
ip link set lo up
mkfifo ready
python3 "$SUITES/vendors.py" >ready &
vendors=$!
read -r _ <ready && rm ready
export HTTP_PROXY=http://127.0.0.1:18080 OPENAI_BASE_URL=http://127.0.0.1:18080/v1 OPENAI_API_KEY=sk-only-for-the-tests-0123456789
"$@"
code=$?
kill $vendors
exit $code
