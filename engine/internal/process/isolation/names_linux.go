package isolation

import (
	"net"
	"net/netip"
	"os"
	"strings"
	"sync"

	"golang.org/x/net/dns/dnsmessage"
)

// ownAddress begins a range that is reserved for tests. Names get the addresses after it.
var (
	ownAddress = netip.MustParseAddr("198.18.0.1")
	loopback4  = netip.MustParseAddr("127.0.0.1")
)

// resolverFiles send every lookup to the keeper, but for the user's own names for loopback.
func resolverFiles() map[string]string {
	hostname, _ := os.Hostname()
	return map[string]string{
		"/etc/resolv.conf": "nameserver 127.0.0.1\nsearch .\n",
		"/etc/hosts": "127.0.0.1 localhost " + hostname + "\n" + keepLines("/etc/hosts", func(first string) bool {
			address, _ := netip.ParseAddr(first)
			return address.IsLoopback()
		}),
		"/etc/nsswitch.conf": "hosts: files dns\n" + keepLines("/etc/nsswitch.conf", func(first string) bool { return !strings.HasPrefix(first, "hosts:") }),
	}
}

func keepLines(path string, keep func(firstWord string) bool) string {
	text, _ := os.ReadFile(path)
	var kept strings.Builder
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); len(words) > 0 && keep(words[0]) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// names answers DNS with a made-up address for each name, so that a connection tells which name it is for.
// No question leaves the machine.
type names struct {
	mu        sync.Mutex
	addresses map[string]netip.Addr
	hosts     map[netip.Addr]string
	last      netip.Addr
}

func (n *names) forget() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.addresses, n.hosts, n.last = map[string]netip.Addr{}, map[netip.Addr]string{}, ownAddress
}

func (n *names) addressOf(name string) netip.Addr {
	if strings.HasSuffix("."+name, ".localhost") {
		return loopback4
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if _, known := n.addresses[name]; !known {
		n.last = n.last.Next()
		n.addresses[name], n.hosts[n.last] = n.last, name
	}
	return n.addresses[name]
}

// hostOf returns the name that was given the address, or else the address.
func (n *names) hostOf(address netip.Addr) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if name, given := n.hosts[address]; given {
		return name
	}
	return address.String()
}

func (n *names) listen() error {
	n.forget()
	socket, err := net.ListenUDP("udp4", net.UDPAddrFromAddrPort(netip.AddrPortFrom(loopback4, 53)))
	if err != nil {
		return err
	}
	go func() {
		for packet := make([]byte, 4096); ; {
			size, from, _ := socket.ReadFromUDPAddrPort(packet)
			if answer, err := n.answer(packet[:max(size, 0)]); err == nil {
				_, _ = socket.WriteToUDPAddrPort(answer, from)
			}
		}
	}()
	return nil
}

// answer has a record only for a question of type A.
func (n *names) answer(packet []byte) ([]byte, error) {
	var parser dnsmessage.Parser
	header, err := parser.Start(packet)
	if err != nil {
		return nil, err
	}
	question, err := parser.Question()
	if err != nil {
		return nil, err
	}
	reply := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: header.ID, Response: true, Authoritative: true, RecursionDesired: header.RecursionDesired, RecursionAvailable: true},
		Questions: []dnsmessage.Question{question},
	}
	if question.Type == dnsmessage.TypeA {
		address := n.addressOf(strings.ToLower(strings.TrimSuffix(question.Name.String(), ".")))
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: 60},
			Body:   &dnsmessage.AResource{A: address.As4()},
		}}
	}
	return reply.Pack()
}
