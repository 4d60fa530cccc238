# Types the commands of docs/deploying.md. A network namespace plays the other machine: it has the API and a name server, and is the client.
set -eu
source=/opt/job/src work=$(mktemp -d)
chmod 755 "$work"
cd "$work"
export API_TOKEN=dummy-api-token

# commands HEADING prints the block of commands under it.
commands() { awk -v heading="## $1" '/^## /{ here = $0 == heading } /^```/{ code = /sh$/; next } here && code' $source/docs/deploying.md; }
elsewhere() { ip netns exec elsewhere "$@"; }

# fresh_copy OWNER. The API's address is private here, which the example would refuse.
fresh_copy() {
	cd / && rm -rf /srv/forecast && cp -R $source/examples/service /srv/forecast && cd /srv/forecast
	echo 'private_hosts = ["api.example.org"]' >>policy.hcl
	chown -R "$1" .
}

# serves ENGINE checks an allowed request, and one that the API would answer and the policy refuses.
serves() {
	got=$(elsewhere curl -s --retry 40 --retry-delay 1 --retry-all-errors http://10.9.0.1:8080/Oslo) || true
	refused=$(elsewhere curl -sS http://10.9.0.1:8080/Oslo/keys) || true
	case "$got $refused" in
	"sun at /v1/forecast/Oslo "*"403"*) echo "$1 serves" ;;
	*) echo "$1 answered: $got $refused" && return 1 ;;
	esac
}

cat >elsewhere.py <<'PYTHON'
import http.server, os, socket, ssl, threading

def answer_lookups():
    names = socket.socket(type=socket.SOCK_DGRAM)
    names.bind(("10.9.0.2", 53))
    while True:
        query, client = names.recvfrom(512)
        question = query[12:query.index(0, 12) + 5]
        record = b"\xc0\x0c\0\1\0\1\0\0\0\1\0\4" + socket.inet_aton("10.9.0.2") if question.endswith(b"\0\1\0\1") else b""
        names.sendto(query[:2] + b"\x85\x80\0\1\0" + bytes([bool(record)]) + bytes(4) + question + record, client)

class API(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.headers["Authorization"] == "Bearer " + os.environ["API_TOKEN"] else 401)
        self.end_headers()
        self.wfile.write(b"sun at " + self.path.encode())

threading.Thread(target=answer_lookups, daemon=True).start()
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain("/opt/job/api.crt", "/opt/job/api.key")
server = http.server.HTTPServer(("10.9.0.2", 443), API)
server.socket = tls.wrap_socket(server.socket, server_side=True)
server.serve_forever()
PYTHON
ip netns add elsewhere
ip link add here type veth peer there netns elsewhere
ip address add 10.9.0.1/24 dev here && ip link set here up
elsewhere sh -ec 'ip address add 10.9.0.2/24 dev there; ip link set there up; ip route add default via 10.9.0.1'
ip netns exec elsewhere python3 elsewhere.py &
api=$!

restore() {
	journalctl --no-pager -o cat -u forecast | grep -v 'is not known, ignoring' || true
	kill $api
	ip link delete here
	: >/etc/resolv.conf
	rm /etc/ssl/certs/ca-certificates.crt
}
trap restore EXIT
echo 'nameserver 10.9.0.2' >/etc/resolv.conf
install -D -m 644 /opt/job/api.crt /etc/ssl/certs/ca-certificates.crt
install "$(command -v cordonc)" /usr/local/bin

fresh_copy root
commands 'With systemd' | sh -e >"$work/rating"
tail -n 1 "$work/rating" | grep 'Overall exposure level.*: [01]\.'
serves systemd
grep -qx Oslo data/cities.log
systemctl stop forecast
[ "$(systemctl show --value -p Result forecast)" = success ]

# The guest's own Python stands in for the image of that name.
libraries=$(ldd /usr/bin/python3 /usr/lib/python3*/lib-dynload/_ssl* | grep -o '/[^ ]* (' | cut -d ' ' -f 1 | sort -u)
# shellcheck disable=SC2086 # The list is meant to be split.
tar -chf "$work/python.tar" /usr/bin/python3 /etc/ssl/certs/ca-certificates.crt $libraries
tar -rf "$work/python.tar" /usr/lib/python3.*
docker import "$work/python.tar" python:3.13-slim >/dev/null
fresh_copy user:user
commands 'With Docker' >"$work/docker.sh"
HOME=/home/user setpriv --reuid user --regid user --init-groups sh -e "$work/docker.sh"
serves Docker
grep -qx Oslo data/cities.log
docker stop forecast

# A user's Podman stands in for a cluster; under root's, AppArmor keeps cordonc from reading the command. A pod's first container only sleeps.
fresh_copy user:user
commands 'In Kubernetes' | grep -v ^kubectl >build.sh
cat >play.sh <<'PLAY'
sh -e build.sh
mkdir empty profiles
docker save example.org/forecast:1 | podman load -q
printf 'FROM example.org/forecast:1\nENTRYPOINT ["/usr/bin/python3", "-c", "import signal; signal.pause()"]\n' >Containerfile
podman build -q --pull=never --tag localhost/pause --file Containerfile empty
printf '[engine]\ninfra_image = "localhost/pause"\n' >containers.conf
export CONTAINERS_CONF_OVERRIDE="$PWD/containers.conf"
sed -n '/^data:/,/^---/s/^    //p' pod.yaml >"profiles/$(sed -n 's/.*localhostProfile: //p' pod.yaml)"
echo '{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "forecast-env"}, "stringData": {"API_TOKEN": "'"$API_TOKEN"'"}}' | podman kube play -q -
podman kube play -q --network host --seccomp-profile-root "$PWD/profiles" pod.yaml
PLAY
# Without lingering, the pod would end with the user's session.
loginctl enable-linger user
in-place user "cd /srv/forecast && API_TOKEN=$API_TOKEN sh -e play.sh"
serves 'The Pod' || { in-place user 'podman logs forecast-forecast' && exit 1; }
in-place user 'podman pod rm --force --time 0 forecast'
loginctl disable-linger user
