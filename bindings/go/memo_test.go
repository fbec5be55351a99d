package aztoken

import (
	"strconv"
	"testing"
	"time"
)

var leaseStart = time.Unix(1_800_000_000, 0)

func (m *memo) lend(request TokenRequest) {
	m.add(&lease{request.args(), Token{}, leaseStart.UnixNano(), leaseStart.Add(time.Second).UnixNano(), leaseGeneration.Load()}, leaseStart)
}

func TestALeaseHoldsOnlyWithinItsTime(t *testing.T) {
	var m memo
	request := TokenRequest{Scopes: []string{scope}}
	m.lend(request)
	for offset, want := range map[time.Duration]bool{-1: false, 0: true, time.Second - 1: true, time.Second: false} {
		equal(t, "held at "+offset.String(), m.find(&request, leaseStart.Add(offset)) != nil, want)
	}
	endLeases()
	equal(t, "held after an invalidation", m.find(&request, leaseStart) != nil, false)
}

func TestALeaseAnswersOnlyItsOwnRequest(t *testing.T) {
	var m memo
	scopes := []string{scope}
	m.lend(TokenRequest{Scopes: scopes})
	for i, other := range []TokenRequest{
		{}, {Scopes: []string{"other"}}, {Scopes: []string{scope, "other"}},
		{Scopes: scopes, TenantID: "other"}, {Scopes: scopes, EnableCAE: true}, {Scopes: scopes, Claims: "{}"},
	} {
		equal(t, "answered request "+strconv.Itoa(i), m.find(&other, leaseStart) != nil, false)
	}
}

func TestTheMemoIsBounded(t *testing.T) {
	var m memo
	for i := range 2 * maxLeases {
		m.lend(TokenRequest{TenantID: strconv.Itoa(i)})
	}
	equal(t, "leases", len(*m.leases.Load()), maxLeases)
}
