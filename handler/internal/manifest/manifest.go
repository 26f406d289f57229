// Package manifest reads Kubernetes manifests as kubectl does, and keeps only the API and name of each object.
// docs/manifests.md states the limits.
package manifest

// Set is what was found under the paths that a person named. The zero value means that none was named.
type Set struct {
	// Files have at least one object.
	Files []File
	// Gaps may hide objects: each is a file or folder that could not be read, or not in full.
	Gaps []Gap
	// Skipped lists the files that gave no object, whatever the reason.
	Skipped []string
}

// File is the objects of one file.
type File struct {
	Path    string
	Objects []Object
}

// Object is one Kubernetes object. The items of a List are objects of their own.
type Object struct {
	APIVersion, Kind, Name string
}

// Gap is something that was not read. Its text never quotes a file, which may contain secrets.
type Gap struct {
	// Subject is what was not read, such as "file app.yaml".
	Subject      string
	Problem, Fix string
}
