package aztoken

import (
	"slices"
	"sync/atomic"
	"time"
)

// maxLeases bounds a search. A request that falls out costs a call to the backend, not a fetch.
const maxLeases = 32

// leaseGeneration is one for the process, because equal credentials share their tokens.
var leaseGeneration atomic.Uint64

func endLeases() { leaseGeneration.Add(1) }

// lease is the backend's promise that it would answer a request with this token for a while.
type lease struct {
	request tokenArgs
	token   Token
	// Wall time, since Go's monotonic clock stops while the machine is suspended.
	from, until int64
	generation  uint64
}

func (l *lease) holds(now time.Time) bool {
	wall := now.UnixNano()
	return l.from <= wall && wall < l.until && l.generation == leaseGeneration.Load()
}

func (l *lease) answers(scopes []string, tenantID string, enableCAE bool) bool {
	return l.request.EnableCAE == enableCAE && slices.Equal(l.request.Scopes, scopes) && l.request.TenantID == tenantID
}

// memo holds a credential's leases. A writer replaces the list, so readers share no lock.
type memo struct{ leases atomic.Pointer[[]*lease] }

func (m *memo) find(request *TokenRequest, now time.Time) *Token {
	leases := m.leases.Load()
	if leases == nil || request.Claims != "" {
		return nil
	}
	for _, l := range *leases {
		if l.answers(request.Scopes, request.TenantID, request.EnableCAE) && l.holds(now) {
			return &l.token
		}
	}
	return nil
}

func (m *memo) add(added *lease, now time.Time) {
	for added.holds(now) {
		old, kept := m.leases.Load(), []*lease{added}
		if old != nil {
			for _, l := range *old {
				replaced := l.answers(added.request.Scopes, added.request.TenantID, added.request.EnableCAE)
				if !replaced && l.holds(now) && len(kept) < maxLeases {
					kept = append(kept, l)
				}
			}
		}
		if m.leases.CompareAndSwap(old, &kept) {
			return
		}
	}
}

func (m *memo) clear() { m.leases.Store(nil) }
