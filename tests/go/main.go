// Command go prints a token for the identity in its variables. platforms.sh runs it.
package main

import (
	"context"
	"crypto/fips140"
	"fmt"
	"log"
	"os"

	"example.com/aztoken"
)

func main() {
	if os.Getenv("GODEBUG") != "" && !fips140.Enabled() {
		log.Fatal("FIPS mode is off")
	}
	credential, err := aztoken.FromEnv()
	if err != nil {
		log.Fatal(err)
	}
	token, err := credential.Token(context.Background(), "api://platforms/.default")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(token.Value)
}
