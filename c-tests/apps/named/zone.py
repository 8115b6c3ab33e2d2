"""BIND serves a local zone over UDP and TCP, reloads it, and shuts down cleanly."""

import os
import signal
import socket
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HOST = "127.0.0.1"
HOSTS = 2000
CROWD = 200  # So many addresses under one name do not fit a datagram.
NXDOMAIN, REFUSED, TRUNCATED = 3, 5, 0x200

# With no recursion, validation, notification or control channel, named contacts nobody.
CONFIGURATION = """
options {
  listen-on port PORT { 127.0.0.1; };
  listen-on-v6 { none; };
  recursion no;
  dnssec-validation no;
  notify no;
  pid-file none;
  session-keyfile none;
  max-records-per-type 0;
};
controls { };
zone "test" { type primary; file "zone"; };
"""


def address(number):
    return f"127.1.{number // 256}.{number % 256}"


def write_zone(serial, hosts):
    records = [f"@ SOA ns admin {serial} 60 60 60 60", "@ NS ns", f"ns A {HOST}"]
    records += [f"host{n} A {address(n)}" for n in range(hosts)]
    records += [f"crowd A {address(n)}" for n in range(CROWD)]
    Path("zone").write_text("\n".join(["$TTL 60", *records, ""]))


def question(name, number=0):
    """A query for the A records of a name, as in RFC 1035."""
    labels = b"".join(bytes([len(label)]) + label.encode() for label in f"{name}.".split("."))
    return struct.pack("!6H", number, 0, 1, 0, 0, 0) + labels + struct.pack("!2H", 1, 1)


def parse(reply):
    """The id, the error code with the truncation bit, and the addresses in a reply."""
    number, flags, _, count = struct.unpack_from("!4H", reply)
    answers = reply[reply.index(0, 12) + 5 :]
    # Each answer is 12 bytes of compressed name, type, class, lifetime and size, then an address.
    addresses = {socket.inet_ntoa(answers[16 * n + 12 : 16 * n + 16]) for n in range(count)}
    return number, flags & (TRUNCATED | 0xF), addresses


def over_udp(port, names):
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.connect((HOST, port))
        for number, name in enumerate(names):
            udp.send(question(name, number))
        return in_order_asked(udp.recv(512) for _ in names)


def over_tcp(port, names):
    with socket.create_connection((HOST, port)) as tcp, tcp.makefile("rb") as stream:
        queries = (question(name, number) for number, name in enumerate(names))
        tcp.sendall(b"".join(len(query).to_bytes(2) + query for query in queries))
        return in_order_asked(stream.read(int.from_bytes(stream.read(2))) for _ in names)


def in_order_asked(replies):
    return [(code, addresses) for _, code, addresses in sorted(map(parse, replies))]


def check_answers(port):
    def look_up_batch(first):
        numbers = range(first, first + 25)
        names = [f"host{n}.test" for n in numbers]
        expected = [(0, {address(n)}) for n in numbers]
        assert over_udp(port, names) == expected
        assert over_tcp(port, names) == expected

    # At most 100 datagrams wait at once, which the kernel's buffer holds.
    with ThreadPoolExecutor(4) as clients:
        list(clients.map(look_up_batch, range(0, HOSTS, 25)))

    for ask in over_udp, over_tcp:
        assert ask(port, ["missing.test", "other.invalid"]) == [(NXDOMAIN, set()), (REFUSED, set())]
    assert over_udp(port, ["crowd.test"])[0][0] == TRUNCATED
    assert over_tcp(port, ["crowd.test"]) == [(0, {address(n) for n in range(CROWD)})]


def free_port():
    with socket.create_server((HOST, 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(tcp.getsockname())
        return udp.getsockname()[1]


def start_named(port):
    Path("named.conf").write_text(CONFIGURATION.replace("PORT", str(port)))
    root = Path(os.environ["BIND"])
    libraries = ":".join({str(library.parent) for library in root.rglob("lib*.so*")})
    return subprocess.Popen(
        [root / "usr/sbin/named", "-g", "-4", "-n", "2", "-c", "named.conf"],
        env={**os.environ, "LD_LIBRARY_PATH": libraries},
        stderr=subprocess.PIPE,
        text=True,
    )


def await_log(named, *endings):
    """Passes named's log on until it has had a line with each of these endings."""
    missing = set(endings)
    for line in named.stderr:
        sys.stderr.write(line)
        missing = {ending for ending in missing if not line.rstrip().endswith(ending)}
        if not missing:
            return
    raise AssertionError(f"named never logged {missing}")


port = free_port()
write_zone(serial=1, hosts=HOSTS)
named = start_named(port)
try:
    await_log(named, "loaded serial 1", " running")
    subprocess.run(["assert-mapped", str(named.pid)], check=True)
    check_answers(port)

    write_zone(serial=2, hosts=HOSTS + 1)
    named.send_signal(signal.SIGHUP)
    await_log(named, "loaded serial 2", " running")
    assert over_udp(port, [f"host{HOSTS}.test"]) == [(0, {address(HOSTS)})]
finally:
    named.terminate()
    sys.stderr.write(named.stderr.read())
assert named.wait() == 0
