package lab

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// TestProgramsDieWithTheTest runs itself as the process to be killed.
func TestProgramsDieWithTheTest(t *testing.T) {
	t.Parallel()
	if os.Getenv("LAB_DOOMED") != "" {
		group, err := newProcessGroup()
		must(t, err)
		member := exec.Command("sleep", "600")
		member.Stdout = os.Stdout
		group.enrol(member)
		must(t, member.Start())
		fmt.Println(group.dir)
		must(t, member.Wait())
		group.stop()
		return
	}

	output, input, err := os.Pipe()
	must(t, err)
	defer func() { _ = output.Close() }()
	doomed := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	doomed.Env, doomed.Stdout = append(os.Environ(), "LAB_DOOMED=1"), input
	must(t, errors.Join(doomed.Start(), input.Close(), output.SetReadDeadline(time.Now().Add(Patience))))
	dir, err := bufio.NewReader(output).ReadString('\n')
	must(t, err)
	dir = strings.TrimSpace(dir)
	_, err = os.Stat(dir)
	must(t, err)

	must(t, doomed.Process.Kill())
	_ = doomed.Wait()
	// The pipe ends only when the group's member, its last writer, has died.
	if _, err := io.ReadAll(output); err != nil {
		t.Errorf("the program outlived the test: %v", err)
	}
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("%s outlived the test: %v", dir, err)
	}
}
