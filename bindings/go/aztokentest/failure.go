package aztokentest

import (
	"cmp"
	"slices"
	"strings"

	"example.com/aztoken"
	"example.com/aztoken/internal/intercept"
)

// Failure is the argument of [Fake.Fail]. Its zero value is an outage for every call.
type Failure struct {
	// Err is what each call gets a copy of. Its Kind is [aztoken.KindUnavailable] unless it is set.
	Err aztoken.Error
	// Times is how many calls fail. Unless it is positive, they fail until [Fake.Recover].
	Times int
	// TenantID, ClientID and Scope limit the failure to the calls that have them. "" matches any.
	TenantID, ClientID, Scope string
}

// Fail scripts failures, after any that are scripted already. A call for a token gets the first
// failure that matches it, even if a token is cached.
//
// The call fails at once: nothing is retried, and no back-off follows, whatever Err.RetryAfter says.
// [aztoken.ClientOptions.OnFetch] is told before the call returns, but [aztoken.Client.Stats] does not
// count it. Fetches that have no caller, as for [aztoken.Config.KeepWarm], do not fail.
func (f *Fake) Fail(failures ...Failure) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.script = append(f.script, failures...)
	for _, client := range f.clients {
		client.EndLeases()
	}
}

// Recover drops the failures that are left. The next call gets a token, and tokens stay cached.
func (f *Fake) Recover() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.script = nil
}

// play returns the error that is scripted for the call, or nil.
func (f *Fake) play(call intercept.Call, onFetch func(aztoken.Fetch)) error {
	request := newRequest(call.TenantID, call.ClientID, call.Scopes, call.Claims)
	err, found := f.takeFailure(request)
	if !found {
		return nil
	}
	err.Kind = cmp.Or(err.Kind, aztoken.KindUnavailable)
	err.Message = cmp.Or(err.Message, "aztokentest scripted a failure of the kind "+string(err.Kind))
	request.Err = &err
	f.record(request)
	if onFetch != nil {
		onFetch(aztoken.Fetch{Source: aztoken.Source(call.Source), TenantID: request.TenantID, ClientID: request.ClientID, Scopes: call.Scopes, Err: &err})
	}
	return &err
}

func (f *Fake) takeFailure(request Request) (aztoken.Error, bool) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	i := slices.IndexFunc(f.script, request.meets)
	if i < 0 {
		return aztoken.Error{}, false
	}
	failure := f.script[i]
	if failure.Times == 1 {
		f.script = slices.Delete(f.script, i, i+1)
	} else if failure.Times > 1 {
		f.script[i].Times--
	}
	return failure.Err, true
}

func (r Request) meets(failure Failure) bool {
	return (failure.TenantID == "" || strings.EqualFold(failure.TenantID, r.TenantID)) &&
		(failure.ClientID == "" || strings.EqualFold(failure.ClientID, r.ClientID)) &&
		(failure.Scope == "" || slices.Contains(r.Scopes, failure.Scope))
}
