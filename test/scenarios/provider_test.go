package scenarios_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/eks-upgrade/eks-upgrade/test/internal/gateway"
	"github.com/eks-upgrade/eks-upgrade/test/internal/iam"
	"github.com/eks-upgrade/eks-upgrade/test/internal/wire"
	"github.com/eks-upgrade/eks-upgrade/test/internal/world"
)

func TestTheProviderStackInstallsEitherFrontEndOrBothAndKeepsItsTable(t *testing.T) {
	w, err := world.New(world.Config{Handler: "unused", Function: "unused"})
	must(t, err)
	defer w.Close()
	from := len(w.Journal.Entries)
	for _, config := range []world.Config{{Handler: "unused"}, {Function: "unused"}, {Handler: "unused", Function: "unused"}} {
		must(t, w.Install(config))
		if got := w.Outputs.Text("ServiceToken") != ""; got != (config.Function != "") {
			t.Errorf("%+v has the outputs %v", config, w.Outputs)
		}
	}
	if seen := w.Journal.Entries[from:]; seen.Count("Table") > 0 || seen.Count("TypeVersion DELETE_COMPLETE") != 1 {
		t.Errorf("the table had %d events, and the type was removed %d times", seen.Count("Table"), seen.Count("TypeVersion DELETE_COMPLETE"))
	}
}

func TestOnlyTheFunctionMayWriteToItsQueue(t *testing.T) {
	w, err := world.New(world.Config{Handler: "unused", Function: "unused"})
	must(t, err)
	defer w.Close()
	for name, role := range map[string]*iam.Role{"an administrator": iam.Administrator(), "the registry type": w.Registry.Role} {
		session := &iam.Session{Credentials: iam.NewCredentials(), Role: role}
		w.Clock.Do(func() { w.Gateway.Admit(&gateway.Caller{Session: session}) })
		client := sqs.New(sqs.Options{
			Region: wire.Region, BaseEndpoint: &w.Endpoint,
			Credentials: credentials.NewStaticCredentialsProvider(session.AccessKeyID, session.SecretAccessKey, session.SessionToken),
		})
		_, err := client.SendMessage(t.Context(), &sqs.SendMessageInput{QueueUrl: aws.String(w.Endpoint + "/" + world.ProviderStack + "-Queue"), MessageBody: aws.String("{}")})
		if err == nil || !strings.Contains(err.Error(), "AccessDenied") {
			t.Errorf("%s got %v", name, err)
		}
	}
}
