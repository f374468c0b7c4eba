package testenv

import (
	"bytes"
	"net"
	"slices"
	"sync"
	"time"
)

// Distance puts a server far away. It delays each direction of every connection, and limits nothing else.
// It also counts the round trips. Several goroutines may use it.
type Distance struct {
	// Delay is that of one direction. It may be zero.
	Delay time.Duration

	mu    sync.Mutex
	trips []int
}

// RoundTrips returns, for each connection in the order of their arrival, how often a reply has followed a request.
func (d *Distance) RoundTrips() []int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.trips)
}

// Relay is a Relay.
func (d *Distance) Relay(client, server net.Conn) {
	d.mu.Lock()
	connection := len(d.trips)
	d.trips = append(d.trips, 0)
	d.mu.Unlock()

	hasAsked := false
	note := func(isRequest bool) {
		d.mu.Lock()
		defer d.mu.Unlock()
		if hasAsked && !isRequest {
			d.trips[connection]++
		}
		hasAsked = isRequest
	}
	var requests sync.WaitGroup
	requests.Go(func() { d.carry(server, client, func() { note(true) }) })
	d.carry(client, server, func() { note(false) })
	requests.Wait()
}

// parcel is bytes that are on their way.
type parcel struct {
	data []byte
	due  time.Time
}

// carry copies one direction, and then closes to. It calls note before it passes bytes on.
func (d *Distance) carry(to, from net.Conn, note func()) {
	const mostParcels, parcelSize = 4096, 64 << 10
	parcels := make(chan parcel, mostParcels)
	go func() {
		defer close(parcels)
		buffer := make([]byte, parcelSize)
		for {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			parcels <- parcel{data: bytes.Clone(buffer[:n]), due: time.Now().Add(d.Delay)}
		}
	}()
	defer to.Close()
	for p := range parcels {
		time.Sleep(time.Until(p.due))
		note()
		_, _ = to.Write(p.data) // the other direction finds a closed socket
	}
}
