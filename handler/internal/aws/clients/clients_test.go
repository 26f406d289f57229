package clients_test

import (
	"reflect"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/clients"
)

// The fakes set these fields themselves, so no other test of a package would notice one that New forgets.
func TestEveryClientHasItsAPIsAndItsCluster(t *testing.T) {
	var check func(path string, v reflect.Value)
	check = func(path string, v reflect.Value) {
		switch {
		case v.Kind() == reflect.Struct:
			for field, value := range v.Fields() {
				if field.IsExported() {
					check(path+"."+field.Name, value)
				}
			}
		case v.Kind() == reflect.Interface && v.IsNil():
			t.Errorf("%s is not set", path)
		case v.Kind() == reflect.String && v.String() != "shop":
			t.Errorf("%s is %q", path, v)
		}
	}
	check("Set", reflect.ValueOf(clients.New(aws.Config{Region: "us-east-1"}, "shop")))
}
