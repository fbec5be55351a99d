// Command goproxy writes Go modules to a directory that GOPROXY can name as a file URL.
//
//	goproxy OUTPUT VERSION MAIN_MODULE [MODULE]...
//
// Each module is a directory. The others get the main module's licences, and must require it at VERSION.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

// LICENSE-THIRD-PARTY is not among them, since it covers code that only the main module holds.
var sharedLicences = []string{"LICENSE-APACHE", "LICENSE-MIT"}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 4 {
		log.Fatal("usage: goproxy OUTPUT VERSION MAIN_MODULE [MODULE]...")
	}
	output, version, directories := os.Args[1], os.Args[2], os.Args[3:]
	root, err := readModule(directories[0], version)
	if err != nil {
		log.Fatal(err)
	}
	if err := root.write(output); err != nil {
		log.Fatal(err)
	}
	for _, directory := range directories[1:] {
		if err := writeDependent(output, directory, root); err != nil {
			log.Fatalf("%s: %v", directory, err)
		}
	}
}

func writeDependent(output, directory string, root *release) error {
	dependent, err := readModule(directory, root.id.Version)
	if err != nil {
		return err
	}
	// Users ignore a dependency's replace, so they get the version that it requires.
	if !slices.ContainsFunc(dependent.requires, func(r *modfile.Require) bool { return r.Mod == root.id }) {
		return fmt.Errorf("go.mod must require %s", root.id)
	}
	for _, name := range sharedLicences {
		dependent.files = append(dependent.files, file{root.directory, name})
	}
	return dependent.write(output)
}

// release is one version of one module.
type release struct {
	id        module.Version
	directory string
	goMod     []byte
	requires  []*modfile.Require
	files     []zip.File
}

func readModule(directory, version string) (*release, error) {
	path := filepath.Join(directory, "go.mod")
	goMod, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	parsed, err := modfile.Parse(path, goMod, nil)
	if err != nil {
		return nil, err
	}
	// This leaves out nested modules and symbolic links.
	checked, err := zip.CheckDir(directory)
	if err != nil {
		return nil, err
	}
	r := &release{module.Version{Path: modfile.ModulePath(goMod), Version: version}, directory, goMod, parsed.Require, nil}
	for _, path := range checked.Valid {
		name, err := filepath.Rel(directory, path)
		if err != nil {
			return nil, err
		}
		r.files = append(r.files, file{directory, name})
	}
	return r, nil
}

// write lays the release out as the GOPROXY protocol asks.
func (r *release) write(output string) error {
	var archive bytes.Buffer
	if err := zip.Create(&archive, r.id, r.files); err != nil {
		return err
	}
	path, err := module.EscapePath(r.id.Path)
	if err != nil {
		return err
	}
	version, err := module.EscapeVersion(r.id.Version)
	if err != nil {
		return err
	}
	info, err := json.Marshal(struct{ Version string }{r.id.Version})
	if err != nil {
		return err
	}
	directory := filepath.Join(output, path, "@v")
	if err := os.MkdirAll(directory, 0o755); err != nil {
		return err
	}
	for name, content := range map[string][]byte{
		"list":            []byte(r.id.Version + "\n"),
		version + ".info": info,
		version + ".mod":  r.goMod,
		version + ".zip":  archive.Bytes(),
	} {
		if err := os.WriteFile(filepath.Join(directory, name), content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// file is a [zip.File] that goes into the archive under its name relative to directory.
type file struct{ directory, name string }

func (f file) Path() string { return filepath.ToSlash(f.name) }

func (f file) Lstat() (os.FileInfo, error) { return os.Lstat(filepath.Join(f.directory, f.name)) }

func (f file) Open() (io.ReadCloser, error) { return os.Open(filepath.Join(f.directory, f.name)) }
