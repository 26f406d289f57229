package lab

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// AdminUser has every right, and unlike the lab's own user it shows in an audit log.
const AdminUser = "lab:admin"

// The files in the lab's directory, which is every program's working directory.
const (
	certificateFile  = "serving.crt"
	keyFile          = "serving.key"
	tokensFile       = "tokens.csv"
	adminKubeconfig  = "admin.kubeconfig"
	systemKubeconfig = "system.kubeconfig"
	reviewKubeconfig = "token-review.kubeconfig"
)

// configure makes the credentials, the programs' files and the lab's client.
func (c *ControlPlane) configure() error {
	certificate, key, err := newCertificate()
	if err != nil {
		return err
	}
	adminToken := rand.Text()
	systemToken := rand.Text()
	tokens := fmt.Appendf(nil, "%s,%s,admin,system:masters\n%s,lab:system,system,system:masters\n", adminToken, AdminUser, systemToken)
	c.CA = certificate
	c.AdminKubeconfig = c.Path(adminKubeconfig)
	c.SystemKubeconfig = c.Path(systemKubeconfig)
	c.admin = c.clientConfig(adminToken)

	system := c.clientConfig(systemToken)
	system.ContentType = runtime.ContentTypeProtobuf
	if c.System, err = kubernetes.NewForConfig(system); err != nil {
		return err
	}

	write := func(name string, content []byte) error { return os.WriteFile(c.Path(name), content, 0o600) }
	for name, content := range c.config.Files {
		err = errors.Join(err, write(name, content))
	}
	return errors.Join(err,
		write(certificateFile, certificate),
		write(keyFile, key),
		write(tokensFile, tokens),
		writeKubeconfig(c.AdminKubeconfig, c.Endpoint, certificate, adminToken),
		writeKubeconfig(c.SystemKubeconfig, c.Endpoint, certificate, systemToken),
		writeKubeconfig(c.Path(reviewKubeconfig), c.reviews.URL+tokenReviewPath, nil, ""),
	)
}

func (c *ControlPlane) clientConfig(token string) *rest.Config {
	return &rest.Config{
		Host: c.Endpoint, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: c.CA}, QPS: -1, WarningHandler: rest.NoWarnings{},
	}
}

// AdminConfig returns a client configuration for [AdminUser].
func (c *ControlPlane) AdminConfig() *rest.Config { return rest.CopyConfig(c.admin) }

func writeKubeconfig(path, server string, ca []byte, token string) error {
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"lab": {Server: server, CertificateAuthorityData: ca}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"lab": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"lab": {Cluster: "lab", AuthInfo: "lab"}},
		CurrentContext: "lab",
	}, path)
}
