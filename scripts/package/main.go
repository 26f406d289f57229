// Command package writes a Lambda function's zip, or the one that the CloudFormation registry takes,
// as `cfn submit` does but without Python. The same inputs give the same bytes.
package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/eks-upgrade/eks-upgrade/schema"
)

// epoch dates every file. It is the earliest date that a zip can hold; the zero time is not a valid one.
var epoch = time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC)

type file struct {
	name string
	data []byte
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 || os.Args[1] != "type" && os.Args[1] != "function" {
		log.Fatal("usage: package type|function BINARY OUT.zip")
	}
	if err := write(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func write(kind, binary, path string) error {
	bootstrap, err := os.ReadFile(binary)
	if err != nil {
		return err
	}
	whole, err := archive(file{"bootstrap", bootstrap})
	if err == nil && kind == "type" {
		whole, err = typePackage(whole)
	}
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, whole, 0o644)
}

func typePackage(handler []byte) ([]byte, error) {
	settings, err := os.ReadFile(".rpdk-config")
	if err != nil {
		return nil, err
	}
	configuration, err := configurationSchema()
	if err != nil {
		return nil, err
	}
	return archive(
		file{"configuration-schema.json", configuration}, file{".rpdk-config", settings},
		file{"schema.json", []byte(schema.Resource)}, file{"handler.zip", handler},
	)
}

// configurationSchema is the schema's typeConfiguration as a document of its own.
func configurationSchema() ([]byte, error) {
	var resource struct {
		TypeName, Definitions json.RawMessage
		TypeConfiguration     map[string]json.RawMessage
	}
	if err := json.Unmarshal([]byte(schema.Resource), &resource); err != nil {
		return nil, err
	}
	resource.TypeConfiguration["typeName"] = resource.TypeName
	resource.TypeConfiguration["definitions"] = resource.Definitions
	return json.Marshal(resource.TypeConfiguration)
}

func archive(files ...file) ([]byte, error) {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: epoch}
		header.SetMode(0o755)
		entry, err := w.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return out.Bytes(), err
}
