package engine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"time"
	"unicode"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/asg"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/aws/runlog"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/cloud"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/drain"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/finding"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/fleet"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/kube"
	"github.com/eks-upgrade/eks-upgrade/handler/internal/parallel"
)

// Outcome is the engine's answer. With neither Failure nor Again, the request succeeded.
type Outcome struct {
	Report  Report
	Failure *Failure
	Again   *Again
}

// Again asks to be called once more, with Cursor, after Delay.
type Again struct {
	Delay   time.Duration
	Cursor  Cursor
	Waiting string
}

// Failure is a request's failure, in terms that CloudFormation knows.
type Failure struct {
	Code    Code
	Message string
}

func (f *Failure) Error() string { return f.Message }

// Code is one of CloudFormation's handler error codes.
type Code string

// The codes that the engine uses.
const (
	InvalidRequest          Code = "InvalidRequest"
	AccessDenied            Code = "AccessDenied"
	AlreadyExists           Code = "AlreadyExists"
	NotFound                Code = "NotFound"
	ResourceConflict        Code = "ResourceConflict"
	NotStabilized           Code = "NotStabilized"
	GeneralServiceException Code = "GeneralServiceException"
	InternalFailure         Code = "InternalFailure"
)

func failure(code Code, format string, args ...any) error {
	return &Failure{Code: code, Message: fmt.Sprintf(format, args...)}
}

func asFailure(err error) *Failure {
	f := &Failure{Code: GeneralServiceException, Message: cloud.Explain(err)}
	var known *Failure
	switch {
	case errors.As(err, &known):
		f.Code = known.Code
	case errors.As(err, new(finding.List)):
		f.Code = InvalidRequest
	case errors.As(err, new(drain.Stuck)), errors.As(err, new(asg.NotJoined)):
		f.Code = NotStabilized
	case errors.As(err, new(fleet.Halted)):
		f.Code = ResourceConflict
	case errors.As(err, new(*parallel.Panic)):
		f.Code = InternalFailure
	case cloud.Denied(err), kube.Denied(err):
		f.Code = AccessDenied
	}
	return f
}

func (in *invocation) again(delay time.Duration, waiting string) Outcome {
	delay = jitter(delay, in.StackID+"/"+in.id.ClusterName, in.Now())
	return Outcome{Again: &Again{Delay: delay, Cursor: in.Cursor, Waiting: waiting}}
}

// jitter takes up to a quarter off a delay, so that runs which began together do not poll together.
// It draws from who asks and when, not from chance, so that a simulated run can be replayed.
func jitter(delay time.Duration, who string, now time.Time) time.Duration {
	draw := rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, who, "@", now.Unix()))))
	return max(time.Second, (delay - time.Duration(draw.Int64N(int64(delay/4+1)))).Round(time.Second))
}

// announce logs an outcome whole, and trims its texts to what CloudFormation can show.
func (in *invocation) announce(ctx context.Context, o Outcome) Outcome {
	switch {
	case o.Failure != nil:
		attrs := append(runlog.Flags(in.Now(), runlog.Flag{Name: "UndoUnfinished", Raised: o.Report.Untidy}),
			slog.Any("code", o.Failure.Code), slog.String("reason", o.Failure.Message))
		in.Log.LogAttrs(ctx, slog.LevelError, "failed", attrs...)
		o.Failure.Message = oneLine(o.Failure.Message)
	case o.Again != nil:
		in.Log.Info("waiting", "for", o.Again.Waiting)
		o.Again.Waiting = oneLine(o.Again.Waiting)
	default:
		attrs := append(runlog.Flags(in.Now(), runlog.Flag{Name: "NotComplete", Raised: o.Report.Status != Complete && !o.Report.handedOver},
			runlog.Flag{Name: "UndoUnfinished", Raised: o.Report.Untidy}),
			slog.Any("status", o.Report.Status), slog.Any("version", o.Report.CurrentVersion), slog.String("message", o.Report.Message))
		in.Log.LogAttrs(ctx, slog.LevelInfo, "succeeded", attrs...)
		o.Report.Message = oneLine(o.Report.Message)
	}
	return o
}

// oneLine keeps names and others' error texts from steering the terminal that shows a stack event.
func oneLine(text string) string {
	const limit, more = 1000, "... (the log has the rest)"
	text = strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, text)
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit-len(more)], "") + more
	}
	return text
}
