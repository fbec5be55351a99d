//go:build with_aztoken

package main

import (
	"context"
	"log"

	"example.com/aztoken"
)

func credential() func() string {
	built, err := aztoken.FromEnv()
	if err != nil {
		log.Fatal(err)
	}
	return func() string {
		token, _ := built.Token(context.Background(), "api://cost/.default")
		return token.Value
	}
}
