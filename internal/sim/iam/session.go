package iam

import (
	"crypto/rand"
	"time"
)

// Credentials are temporary keys, in the form that CloudFormation hands them to a handler.
type Credentials struct {
	AccessKeyID     string `json:"accessKeyId"`
	SecretAccessKey string `json:"secretAccessKey"`
	SessionToken    string `json:"sessionToken"`
}

// Environment hands the credentials to a program.
func (c Credentials) Environment() []string {
	return []string{"AWS_ACCESS_KEY_ID=" + c.AccessKeyID, "AWS_SECRET_ACCESS_KEY=" + c.SecretAccessKey, "AWS_SESSION_TOKEN=" + c.SessionToken}
}

// Session is a role that has been assumed.
type Session struct {
	Credentials
	Role    *Role
	Expires time.Time // zero for never
	// Context holds the condition keys that all of its requests have.
	Context Context
}

// Assume returns a session with new keys.
func (r *Role) Assume(expires time.Time) *Session {
	return &Session{Credentials: NewCredentials(), Role: r, Expires: expires}
}

// NewCredentials makes keys that no other has. They cannot be mistaken for real ones.
func NewCredentials() Credentials {
	return Credentials{"SIMULATED" + rand.Text()[:11], "secret" + rand.Text(), "token" + rand.Text()}
}
