package lab

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
)

const tokenReviewPath = "/review"

// Identity is who an AWS access key is in the cluster, as an access entry or
// aws-auth would say.
type Identity struct {
	User   string
	Groups []string
	// SecretAccessKey, when set, has the token's signature verified. Only the
	// signature binds a token to a cluster, so without it any cluster's will do.
	SecretAccessKey string
}

// IdentityFunc looks up an access key. It is called concurrently, on every request.
type IdentityFunc func(accessKeyID string) (identity Identity, known bool)

// serveTokenReviews runs the API server's authentication webhook.
func serveTokenReviews(config Config) *httptest.Server {
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+tokenReviewPath, func(w http.ResponseWriter, r *http.Request) {
		var review authenticationv1.TokenReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		identity, err := authenticate(review.Spec.Token, config.ClusterName, config.Identify, time.Now())
		if err != nil && config.Refused != nil {
			config.Refused(err)
		}
		review.Status = authenticationv1.TokenReviewStatus{
			Authenticated: err == nil,
			User:          authenticationv1.UserInfo{Username: identity.User, Groups: identity.Groups},
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review) // The API server retries a broken reply.
	})
	return httptest.NewServer(mux)
}

// authenticate does the work of both EKS's authenticator and STS. It never
// fetches the token's URL.
func authenticate(token, cluster string, identify IdentityFunc, now time.Time) (Identity, error) {
	request, err := parseToken(token, now)
	if err != nil {
		return Identity{}, err
	}
	var identity Identity
	known := false
	if identify != nil {
		identity, known = identify(request.accessKeyID)
	}
	if !known {
		return Identity{}, fmt.Errorf("access key %s has no access to cluster %s", request.accessKeyID, cluster)
	}
	if identity.SecretAccessKey != "" && !request.signedFor(cluster, identity.SecretAccessKey) {
		return Identity{}, fmt.Errorf("the signature is not that of access key %s for cluster %s", request.accessKeyID, cluster)
	}
	return identity, nil
}
