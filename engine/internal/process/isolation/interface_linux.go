package isolation

import (
	"encoding/binary"
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

var networkSettings = map[string]string{
	// These are above the ports that Linux hands out by default, so that none hides a server of the user's.
	"ip_local_port_range": "61000 65535",
	// No closed connection holds a port against the next trial.
	"tcp_max_tw_buckets": "0",
	// Fast Open connects without calling connect.
	"tcp_fastopen": "0",
}

// prepareInterface brings loopback up and makes every address its own.
func prepareInterface() error {
	for name, value := range networkSettings {
		if err := os.WriteFile("/proc/sys/net/ipv4/"+name, []byte(value), 0); err != nil {
			return err
		}
	}
	socket, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_ROUTE)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	const loopback = 1 // its index in every namespace
	routeAll := func(family uint8) error {
		route := unix.RtMsg{Family: family, Table: unix.RT_TABLE_LOCAL, Protocol: unix.RTPROT_BOOT, Scope: unix.RT_SCOPE_HOST, Type: unix.RTN_LOCAL}
		return netlink(socket, unix.RTM_NEWROUTE, route, unix.RtAttr{Len: 8, Type: unix.RTA_OIF}, uint32(loopback))
	}
	err = errors.Join(
		netlink(socket, unix.RTM_SETLINK, unix.IfInfomsg{Index: loopback, Flags: unix.IFF_UP, Change: unix.IFF_UP}),
		// With only 127.0.0.1, getaddrinfo takes the machine to have no IPv4.
		netlink(socket, unix.RTM_NEWADDR, unix.IfAddrmsg{Family: unix.AF_INET, Prefixlen: 32, Index: loopback}, unix.RtAttr{Len: 8, Type: unix.IFA_LOCAL}, ownAddress.As4()),
		routeAll(unix.AF_INET),
	)
	_ = routeAll(unix.AF_INET6) // the kernel may have no IPv6
	return err
}

// netlink sends one request, whose parts must each be a multiple of four bytes, and reads its acknowledgement.
func netlink(socket int, kind uint16, parts ...any) (err error) {
	header := unix.NlMsghdr{Len: unix.SizeofNlMsghdr, Type: kind, Flags: unix.NLM_F_REQUEST | unix.NLM_F_ACK | unix.NLM_F_CREATE}
	for _, part := range parts {
		header.Len += uint32(binary.Size(part))
	}
	var request []byte
	for _, part := range slices.Concat([]any{header}, parts) {
		if request, err = binary.Append(request, binary.NativeEndian, part); err != nil {
			return err
		}
	}
	if _, err := unix.Write(socket, request); err != nil {
		return err
	}
	reply := make([]byte, 512)
	if _, err := unix.Read(socket, reply); err != nil {
		return err
	}
	if code := int32(binary.NativeEndian.Uint32(reply[unix.SizeofNlMsghdr:])); code != 0 {
		return unix.Errno(-code)
	}
	return nil
}
