package hdfs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"sqoop/internal/storage"
)

// cluster is what all of a file system's clients have learnt of its servers.
type cluster struct {
	settings

	mu sync.Mutex
	// first is the index of the namenode to try first.
	first int
	// hasAnswered is set once a namenode has. hasGivenUp is set from the end of a vain wait until one does again.
	hasAnswered, hasGivenUp bool
	// lost holds the datanodes that could not be reached, as the namenode described them, by their address.
	lost map[string]lostNode
}

type lostNode struct {
	description []byte
	since       time.Time
}

func (c *cluster) addresses() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Concat(c.namenodes[c.first:], c.namenodes[:c.first])
}

// note moves on from a namenode that failed, since a frozen one still takes connections, and stays with one that answered.
func (c *cluster) note(address string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.Index(c.namenodes, address)
	switch {
	case i < 0:
	case !errors.Is(err, storage.ErrUnavailable):
		c.first = i
		c.hasAnswered = true
		c.hasGivenUp = false
	case i == c.first:
		c.first = (i + 1) % len(c.namenodes)
	}
}

// retry repeats a call through a failover, a restart or safe mode. After one vain wait, the calls that clean up try only twice.
func (c *cluster) retry(ctx context.Context, call func(isRepeat bool) error) error {
	const firstPause, longestPause = 100 * time.Millisecond, 3 * time.Second
	deadline := time.Now().Add(c.patience)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := call(pause > firstPause)
		if !errors.Is(err, storage.ErrUnavailable) || ctx.Err() != nil {
			return err
		}
		c.mu.Lock()
		// A lone namenode that has never answered is more often a wrong address than a restart.
		isHopeless := pause > firstPause && (c.hasGivenUp || len(c.namenodes) == 1 && !c.hasAnswered && !errors.Is(err, errBusy))
		isOver := !isHopeless && pause > firstPause && time.Now().After(deadline)
		c.hasGivenUp = c.hasGivenUp || isOver
		c.mu.Unlock()
		if isOver {
			return fmt.Errorf("%w; gave up after %v, which is %s", err, c.patience, patienceKey)
		} else if isHopeless {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// findLost probes a failed write's datanodes. The namenode offers a dead one for another ten minutes.
func (c *cluster) findLost(pipeline map[string][]byte) {
	const probeTimeout = 3 * time.Second
	var probes sync.WaitGroup
	for address, description := range pipeline {
		probes.Go(func() {
			if conn, err := net.DialTimeout("tcp", address, probeTimeout); err == nil {
				_ = conn.Close()
				return
			}
			c.mu.Lock()
			defer c.mu.Unlock()
			c.lost[address] = lostNode{description, time.Now()}
		})
	}
	probes.Wait()
}

// shunned returns the lost datanodes' descriptions.
func (c *cluster) shunned() (descriptions [][]byte) {
	const forgetAfter = 10 * time.Minute // as Hadoop's client does
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.lost, func(_ string, node lostNode) bool { return time.Since(node.since) > forgetAfter })
	for _, node := range c.lost {
		descriptions = append(descriptions, node.description)
	}
	return descriptions
}

// forgive lets the lost datanodes be tried again, when there are no others.
func (c *cluster) forgive() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.lost)
}
