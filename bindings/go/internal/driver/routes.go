package driver

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"sync"
	"syscall"
	"time"
)

const (
	// maxRoutes bounds the pools of connections, since each rotation of a file of roots makes one.
	maxRoutes = 64
	// The pool keeps what the engine's queue for one host lets run at once.
	idleConnections = 64
	// Under the minute after which load balancers begin to drop connections without a word.
	idleTime = 50 * time.Second
	// A dial outlives its request, to serve a later one.
	dialTime = 30 * time.Second
)

// route is everything that a connection depends on. Only equal routes share one.
type route struct {
	Server             server
	Proxy              *server
	ProxyAuthorization string `json:"proxy_authorization"`
}

type server struct {
	Host       string
	Port       int
	StaysLocal bool `json:"stays_local"`
	// Trust is nil without TLS.
	Trust *trust
}

// routes is the transport under the application's wrapper. It sends each request along its own route.
type routes struct {
	mutex sync.Mutex
	pools map[[sha256.Size]byte]*http.Transport
	roots roots
}

type connectionsKey struct{}

func (r *routes) RoundTrip(request *http.Request) (*http.Response, error) {
	if connections, ok := request.Context().Value(connectionsKey{}).(*http.Transport); ok {
		return connections.RoundTrip(request)
	}
	if request.Body != nil {
		request.Body.Close()
	}
	return nil, errors.New("WrapTransport must pass on the request's context, or one derived from it")
}

// connections reads the files of roots each time, so that they can be rotated.
func (r *routes) connections(ctx context.Context, w *work) (*http.Transport, error) {
	way := &w.Route
	for _, to := range []*server{&way.Server, way.Proxy} {
		if to != nil && to.Trust != nil && to.Trust.Own != nil {
			to.Trust.Own.read(ctx, w.Limit)
		}
	}
	described, _ := json.Marshal(way)
	key := sha256.Sum256(described)
	r.mutex.Lock()
	pool := r.pools[key]
	r.mutex.Unlock()
	if pool != nil {
		return pool, nil
	}
	// Outside the lock, since roots take time to load.
	pool, err := r.newPool(way, w.HeadLimit)
	if err != nil {
		return nil, err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.pools == nil || len(r.pools) >= maxRoutes {
		// The old pools' connections end when they have been idle.
		r.pools = map[[sha256.Size]byte]*http.Transport{}
	}
	if r.pools[key] == nil {
		r.pools[key] = pool
	}
	return r.pools[key], nil
}

func (r *routes) newPool(way *route, headLimit int64) (*http.Transport, error) {
	config, err := r.roots.config(&way.Server)
	if err != nil {
		return nil, err
	}
	pool := &http.Transport{
		DialContext:            dialer(&way.Server).DialContext,
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    dialTime,
		DisableCompression:     true,
		MaxIdleConnsPerHost:    idleConnections,
		IdleConnTimeout:        idleTime,
		MaxResponseHeaderBytes: headLimit,
	}
	if way.Proxy == nil {
		return pool, nil
	}
	return pool, r.addProxy(pool, way.Proxy, way.ProxyAuthorization)
}

func (r *routes) addProxy(pool *http.Transport, proxy *server, authorization string) error {
	config, err := r.roots.config(proxy)
	address := &url.URL{Scheme: "http", Host: net.JoinHostPort(proxy.Host, strconv.Itoa(proxy.Port))}
	pool.Proxy, pool.DialContext = http.ProxyURL(address), dialer(proxy).DialContext
	if config != nil {
		// This dials the proxy alone. The server behind it gets TLSClientConfig.
		address.Scheme, pool.DialTLSContext = "https", (&tls.Dialer{NetDialer: dialer(proxy), Config: config}).DialContext
	}
	if authorization != "" {
		pool.ProxyConnectHeader = http.Header{"Proxy-Authorization": {authorization}}
	}
	pool.OnProxyConnectResponse = func(_ context.Context, _ *url.URL, _ *http.Request, reply *http.Response) error {
		switch reply.StatusCode {
		case http.StatusOK:
			return nil
		case http.StatusProxyAuthRequired:
			return &routeError{"proxy_login", map[string]string{"host": proxy.Host}}
		}
		return fmt.Errorf("proxy %s: it answered %d", address.Host, reply.StatusCode)
	}
	return err
}

func dialer(to *server) *net.Dialer {
	return &net.Dialer{Timeout: dialTime, Control: func(_, address string, _ syscall.RawConn) error {
		if parsed, _ := netip.ParseAddrPort(address); to.StaysLocal && !parsed.Addr().IsLoopback() {
			return errors.New("the name does not lead to this machine")
		}
		return nil
	}}
}
