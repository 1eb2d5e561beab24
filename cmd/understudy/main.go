// Command understudy runs the daemon, its audit and its benchmarks.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := rootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "understudy:", err)
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "understudy",
		Short:         "Speculative execution for Hadoop MapReduce that is worth leaving on",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(benchCommand())
	root.AddCommand(confCommand())
	root.AddCommand(historyCommand())
	root.AddCommand(replayCommand())
	root.AddCommand(serveCommand(), demoCommand(), pauseCommand(), resumeCommand())
	root.AddCommand(setupCommand(), doctorCommand())
	return root
}

// version is what the Go tool read from git when it built the binary.
func version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return build.Main.Version
	}
	return "unknown"
}

func printJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
