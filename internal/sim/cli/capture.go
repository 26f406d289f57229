package cli

import (
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/spf13/cobra"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/capture"
)

type captureFlags struct {
	capture.Options
	out, profile, region string
}

func captureCommand() *cobra.Command {
	var f captureFlags
	cmd := &cobra.Command{
		Use:   "capture --cluster NAME [--stack NAME] --out FILE",
		Short: "Write what an upgrade of a real cluster depends on into one file, without secrets",
		Long: "Capture reads a cluster with your AWS credentials, and changes nothing. It is the only command here that calls AWS.\n" +
			"The file has no secret, environment value, command, user data, add-on value or NoEcho parameter.",
		Args: asBadInput(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return badInput(err) })
	flags := cmd.Flags()
	flags.StringVarP(&f.Cluster, "cluster", "c", "", "the cluster's `name`")
	flags.StringVar(&f.Stack, "stack", "", "the `name` of the stack that has the cluster or its upgrade resource")
	flags.StringVar(&f.out, "out", "", "the `file` to write")
	flags.StringVar(&f.profile, "profile", "", "the AWS profile")
	flags.StringVar(&f.region, "region", "", "the AWS region")
	return cmd
}

func (f captureFlags) run(cmd *cobra.Command) error {
	const attempts = 8
	if f.Cluster == "" || f.out == "" {
		return badInput(errors.New("give --cluster and --out"))
	}
	if err := checkWritable(f.out); err != nil {
		return badInput(err)
	}
	aws, err := config.LoadDefaultConfig(cmd.Context(),
		config.WithSharedConfigProfile(f.profile), config.WithRegion(f.region), config.WithRetryMaxAttempts(attempts))
	if err != nil {
		return badInput(err)
	}
	if aws.Region == "" {
		return badInput(errors.New("no AWS region is set: give --region"))
	}
	tell := teller(cmd)
	f.Progress = func(what string) { tell("Reading " + what) }
	c, err := capture.Read(cmd.Context(), aws, f.Options)
	if err != nil {
		return err
	}
	data, err := c.Encode()
	if err != nil {
		return fmt.Errorf("the cluster cannot be captured: %w", err)
	}
	if err := writeFile(f.out, data); err != nil {
		return err
	}
	for _, sentence := range c.Unread {
		tell(sentence)
	}
	tell(fmt.Sprintf("Wrote %s: %s.", f.out, c.Summary()))
	return nil
}
