// Command cost stands for a provider, which has HTTP, JSON and a log already. With the build tag
// with_aztoken it also builds a credential before it prints its line.
package main

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"os"
)

func main() {
	token := credential()
	fmt.Println("ready")
	// It is never given an argument. This keeps the linker from dropping the code.
	if len(os.Args) > 1 {
		var document any
		if reply, err := http.Get(os.Args[1] + token()); err == nil {
			slog.Info("read", "error", json.NewDecoder(reply.Body).Decode(&document))
		}
	}
}
