package app

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/app/config"
	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/gateway/mcp"
	"github.com/airlock/airlock/mobileapi"
)

func mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp --agent NAME",
		Short: "Serve the gate's tools to an MCP client over stdio",
		Long: `Serve the gate's tools to an MCP client over stdio.

It uses the gate of $AIRLOCK_HOME, and starts one if none is up. Set AIRLOCK_URL
and AIRLOCK_TOKEN to use a gate elsewhere.`,
		Args: cobra.NoArgs,
		RunE: runMCP,
	}
	cmd.Flags().String("agent", "", "the `name` of the client's agent in the config")
	return cmd
}

// acceptAgentFlag makes `airlock --agent A` mean `airlock mcp --agent A`, as in upstream Airlock.
func acceptAgentFlag(root *cobra.Command) {
	root.Flags().String("agent", "", "the same as: airlock mcp --agent `name`")
	bare := root.RunE
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("agent") {
			return runMCP(cmd, args)
		}
		return bare(cmd, args)
	}
}

func runMCP(cmd *cobra.Command, _ []string) error {
	agent := cmd.Flag("agent").Value.String()
	if agent == "" {
		return errors.New("say which agent of the config this client is, as in: airlock mcp --agent claude-code")
	}
	newRelay := localRelay
	if os.Getenv("AIRLOCK_URL") != "" {
		newRelay = remoteRelay
	}
	relay, err := newRelay(cmd)
	if err != nil {
		return err
	}
	relay.URL += "/agents/" + url.PathEscape(agent) + "/mcp"
	return relay.Run(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
}

func remoteRelay(cmd *cobra.Command) (mcp.Relay, error) {
	if configFlag(cmd) != "" {
		return mcp.Relay{}, errors.New("the gate at AIRLOCK_URL has its own config; drop --config, or unset AIRLOCK_URL")
	}
	remote, err := mobileapi.Remote(os.Getenv("AIRLOCK_URL"), os.Getenv("AIRLOCK_TOKEN"))
	if err != nil {
		return mcp.Relay{}, fmt.Errorf("AIRLOCK_URL: %w", err)
	}
	return mcp.Relay{URL: remote.URL, Token: remote.Token, Transport: remote.HTTP.Transport}, nil
}

func localRelay(cmd *cobra.Command) (mcp.Relay, error) {
	h, err := home.Find()
	if err != nil {
		return mcp.Relay{}, err
	}
	path, err := config.Locate(configFlag(cmd), h)
	if err != nil {
		return mcp.Relay{}, err
	}
	launch := func(ctx context.Context) (home.Gate, error) {
		gate, err := h.Launch(ctx, path)
		if err == nil && configFlag(cmd) != "" && !sameFile(path, gate.ConfigPath) {
			err = fmt.Errorf("the running gate (process %d) has the config %s, not %s; drop --config, stop that gate, or set another AIRLOCK_HOME", gate.PID, gate.ConfigPath, path)
		}
		return gate, err
	}
	gate, err := launch(cmd.Context())
	if err != nil {
		return mcp.Relay{}, err
	}
	path = gate.ConfigPath // if this gate dies, the next must have the same rules
	project, _ := os.Getwd()
	return mcp.Relay{URL: "http://localhost", Transport: h.AgentTransport(), Project: project, StartGate: func(ctx context.Context) error {
		_, err := launch(ctx)
		return err
	}}, nil
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return a == b || errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
