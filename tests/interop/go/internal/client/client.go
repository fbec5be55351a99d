// Package client is what the programs that use aztoken's credential have in common.
package client

import (
	"errors"
	"io"
	"log"
	"net/http"
	"os"

	"example.com/aztoken"
)

// Credential returns the credential that the environment describes.
func Credential() *aztoken.Credential {
	cred, err := aztoken.FromEnv()
	Check(err)
	return cred
}

// Check ends the program on an error, and names its kind if the SDK let an aztoken error through.
func Check(err error) {
	var ours *aztoken.Error
	if errors.As(err, &ours) {
		log.Fatalf("kind %s: %v", ours.Kind, err)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// Print prints the body of a 200, and ends the program on anything else.
func Print(response *http.Response, err error) {
	Check(err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		log.Fatal(response.Status)
	}
	_, err = io.Copy(os.Stdout, response.Body)
	Check(err)
}
