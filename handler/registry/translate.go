package registry

import (
	"context"
	"reflect"

	"github.com/aws-cloudformation/cloudformation-cli-go-plugin/cfn/handler"
	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/engine"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// cursorKey is the one entry of the callback context. It contains JSON text, which the
// plugin and CloudFormation pass on unchanged, as they do not pass numbers.
const cursorKey = "cursor"

// settings is the type's configuration.
type settings struct {
	TableName    string
	LogGroupName string
}

func translate(r handler.Request) (engine.Request, settings) {
	cursor, _ := r.CallbackContext[cursorKey].(string)
	var s settings
	if r.UnmarshalTypeConfig(&s) != nil {
		s = settings{} // Most accounts set none, and CloudFormation validates any that is set.
	}
	return engine.Request{
		StackID:   r.RequestContext.StackID,
		LogicalID: r.LogicalResourceID,
		Desired:   document(r, "resourcePropertiesBody"),
		Previous:  document(r, "previousResourcePropertiesBody"),
		Cursor:    engine.DecodeCursor(cursor),
	}, s
}

// document reads properties as they came over the wire. The plugin offers them only through
// its own decoder, which ignores misspelt names, rejects null and reads "010" as 8, so this
// reads its private field instead. A test checks that the plugin still has those fields.
func document(r handler.Request, field string) spec.Document {
	// What is not a JSON object has no properties, and is refused for lacking the required ones.
	doc, _ := spec.Decode(reflect.ValueOf(r).FieldByName(field).Bytes())
	return doc
}

// credentials bridges the plugin's SDK v1 session to SDK v2.
func credentials(r handler.Request) aws.CredentialsProviderFunc {
	return func(ctx context.Context) (aws.Credentials, error) {
		v, err := r.Session.Config.Credentials.GetWithContext(ctx)
		return aws.Credentials{AccessKeyID: v.AccessKeyID, SecretAccessKey: v.SecretAccessKey, SessionToken: v.SessionToken}, err
	}
}

// event puts an outcome into the contract's terms. A failure carries no model: with one,
// CloudFormation would go on to delete a resource that may be another stack's.
func event(properties spec.Document, o engine.Outcome) handler.ProgressEvent {
	if o.Failure != nil {
		return handler.ProgressEvent{OperationStatus: handler.Failed, HandlerErrorCode: string(o.Failure.Code), Message: o.Failure.Message}
	}
	// The model becomes the next invocation's properties, so it repeats them exactly.
	model := properties.With("Scope", string(properties.Identifier().Scope))
	if o.Again != nil {
		return handler.ProgressEvent{
			OperationStatus:      handler.InProgress,
			ResourceModel:        model,
			Message:              "Waiting for " + o.Again.Waiting,
			CallbackContext:      map[string]any{cursorKey: o.Again.Cursor.Encode()},
			CallbackDelaySeconds: int64(o.Again.Delay.Seconds()),
		}
	}
	model["CurrentVersion"] = o.Report.CurrentVersion.String()
	model["Status"] = string(o.Report.Status)
	model["Message"] = o.Report.Message
	return handler.ProgressEvent{OperationStatus: handler.Success, ResourceModel: model}
}
