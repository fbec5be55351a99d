package aztoken

import (
	"strconv"
	"testing"
	"time"
)

var leaseStart = time.Unix(1_800_000_000, 0)

func (m *memo) lend(request TokenRequest) {
	m.add(newLease(request.args(), Token{}, leaseStart, time.Second, 0), leaseStart, 0)
}

func TestALeaseHoldsOnlyWithinItsTime(t *testing.T) {
	var m memo
	request := TokenRequest{Scopes: []string{scope}}
	m.lend(request)
	for offset, want := range map[time.Duration]bool{-1: false, 0: true, time.Second - 1: true, time.Second: false} {
		equal(t, "held at "+offset.String(), m.find(&request, leaseStart.Add(offset), 0) != nil, want)
	}
	equal(t, "held after an invalidation", m.find(&request, leaseStart, 1) != nil, false)
}

func TestALeaseAnswersOnlyItsOwnRequest(t *testing.T) {
	var m memo
	scopes := []string{scope}
	m.lend(TokenRequest{Scopes: scopes})
	for i, other := range []TokenRequest{
		{}, {Scopes: []string{"other"}}, {Scopes: []string{scope, "other"}},
		{Scopes: scopes, TenantID: "other"}, {Scopes: scopes, EnableCAE: true}, {Scopes: scopes, Claims: "{}"},
	} {
		equal(t, "answered request "+strconv.Itoa(i), m.find(&other, leaseStart, 0) != nil, false)
	}
}

func TestTheMemoIsBounded(t *testing.T) {
	var m memo
	for i := range 2 * maxLeases {
		m.lend(TokenRequest{TenantID: strconv.Itoa(i)})
	}
	equal(t, "leases", len(*m.leases.Load()), maxLeases)
}

func TestALeaseEndsAsSoonAsEitherClockSaysSo(t *testing.T) {
	now := time.Now()
	suspended, setBack := newLease(tokenArgs{}, Token{}, now, time.Hour, 0), newLease(tokenArgs{}, Token{}, now, time.Hour, 0)
	equal(t, "held", suspended.holds(now, 0), true)
	suspended.untilWall, setBack.until = now.UnixNano(), now
	equal(t, "held after the wall clock ran out", suspended.holds(now, 0), false)
	equal(t, "held after the monotonic clock ran out", setBack.holds(now, 0), false)
}
