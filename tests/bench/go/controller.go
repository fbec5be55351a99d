package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"time"
)

const (
	identities = 500
	variables  = 700
	sweeps     = 3
)

// addVariables gives the process those that Kubernetes sets for a namespace's services.
func addVariables() {
	for n := len(os.Environ()); n < variables; n++ {
		check(os.Setenv(fmt.Sprintf("SERVICE_%d_PORT_443_TCP", n), fmt.Sprintf("tcp://10.0.%d.%d:443", n/256, n%256)))
	}
}

// measureController calls each of many identities once in every pause, evenly spread. A sample is the
// mean of one sweep, so that slow calls count in full.
func measureController(name string, build func(clientID string) func()) {
	var hits []func()
	for _, clientID := range addApps() {
		hits = append(hits, build(clientID))
		hits[len(hits)-1]()
	}
	requestsBefore, due := requestCount(), time.Now().Add(pause)
	for range sweeps {
		var total float64
		for _, hit := range hits {
			time.Sleep(time.Until(due))
			total += microsecondsPerCall(1, hit)
			due = due.Add(pause / identities)
		}
		printSample(name+".controller", "µs", total/identities)
	}
	resident := regexp.MustCompile(`VmRSS:\s+(\d+)`).FindSubmatch(must(os.ReadFile("/proc/self/status")))[1]
	printSample(name+".resident", "MiB", float64(must(strconv.Atoi(string(resident))))/1024)
	if requestCount() != requestsBefore {
		log.Fatal("a call that was measured as a hit sent a request")
	}
}

func addApps() (clientIDs []string) {
	var commands []map[string]string
	for n := range identities {
		id := fmt.Sprintf("c11e4700-0000-4000-9000-%012d", n)
		clientIDs = append(clientIDs, id)
		commands = append(commands,
			map[string]string{"op": "add_app", "client_id": id, "tenant_id": config.TenantID},
			map[string]string{"op": "add_secret", "client_id": id, "secret": config.ClientSecret})
	}
	body := bytes.NewReader(must(json.Marshal(commands)))
	check(must(http.Post(emulator("HTTP_URL")+"/_emulator/batch", "application/json", body)).Body.Close())
	return clientIDs
}
