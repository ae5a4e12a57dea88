package app

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/app/config"
	"github.com/airlock/airlock/app/connect"
	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/app/server"
	"github.com/airlock/airlock/gateway/hook"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [CLIENT...]",
		Short: "Find what would leave a coding agent ungated or stuck",
		Long: `Checks the gate and each coding agent that is installed, or those named. Run it in a project
to check that project's settings too. It exits with 1 if it finds a problem.`,
		ValidArgs: hook.Clients(),
		RunE:      runDoctor,
	}
	cmd.Flags().Bool("push", false, "also send a test push to each paired phone")
	return cmd
}

// A doctor prints what it finds, a line each.
type doctor struct {
	cmd          *cobra.Command
	foundProblem bool
}

// say takes the label ok, note or problem.
func (d *doctor) say(label, subject, finding string) {
	d.foundProblem = d.foundProblem || label == "problem"
	say(d.cmd, "%-8s %s: %s", label, subject, finding)
}

// report says that subject is fine, unless it has problems.
func (d *doctor) report(subject, fine string, problems []connect.Problem) {
	if len(problems) == 0 {
		d.say("ok", subject, fine)
	}
	for _, problem := range problems {
		d.say("problem", subject, problem.String())
	}
}

func runDoctor(cmd *cobra.Command, ids []string) error {
	h, err := home.Find()
	if err != nil {
		return err
	}
	for _, id := range ids {
		if _, err := connect.Find(id); err != nil {
			return err
		}
	}
	clients := slices.DeleteFunc(connect.Clients(), func(c connect.Client) bool {
		return !slices.Contains(ids, c.ID) && (len(ids) > 0 || !c.Installed())
	})
	d := &doctor{cmd: cmd}
	var loaded *config.Config
	if needsLocalGate(clients) {
		var problems []connect.Problem
		loaded, problems = examineGate(cmd, h)
		d.report("Gate", "running in "+h.Dir, problems)
	}
	if loaded != nil && loaded.RedisURL != "" {
		d.report("Redis", "keeps every write", examineRedis(cmd, loaded.RedisURL))
	}
	if loaded != nil {
		examineLog(cmd, h, loaded.RedisURL != "", d.report)
	}
	d.examineChannels(h)
	if os.Getenv("AIRLOCK_ADMIN_TOKEN") != "" {
		d.report("Environment", "", []connect.Problem{{
			What: "AIRLOCK_ADMIN_TOKEN is set, and an agent started from this shell inherits it and can approve its own calls",
			Fix:  "Unset it, and use `airlock login`",
		}})
	}
	for _, c := range clients {
		d.report(c.Name, "connected", c.Examine(cmd.Context()))
		if i, ok := c.Hook(); ok {
			for _, remark := range remarksOn(i, h, loaded) {
				d.say("note", c.Name, remark)
			}
		}
	}
	if len(clients) == 0 {
		d.say("note", "Coding agents", "none was found on this machine")
	}
	if d.foundProblem {
		return errors.New("there are problems to fix")
	}
	return nil
}

// needsLocalGate is false if every hook asks a gate elsewhere.
func needsLocalGate(clients []connect.Client) bool {
	remote := false
	for _, c := range clients {
		i, ok := c.Hook()
		if ok && i.URL == "" {
			return os.Getenv("AIRLOCK_URL") == ""
		}
		remote = remote || ok
	}
	return !remote
}

func examineGate(cmd *cobra.Command, h home.Home) (*config.Config, []connect.Problem) {
	var problems []connect.Problem
	gate, running := h.Running()
	if !running {
		problems = append(problems, connect.Problem{What: "It is not running in " + h.Dir, Fix: "Open Airlock, or run `airlock serve`"})
	}
	path := configFlag(cmd)
	if running {
		path = cmp.Or(path, gate.ConfigPath)
	} else if _, err := os.Stat(h.Config()); path == "" && err != nil {
		return nil, problems // the gate writes one when it starts
	}
	loaded, err := config.Load(path, h)
	if err != nil {
		problems = append(problems, connect.Problem{What: "The config is broken: " + err.Error(), Fix: "The gate cannot start or reload until `airlock check` passes"})
	}
	return loaded, problems
}

func examineRedis(cmd *cobra.Command, url string) (problems []connect.Problem) {
	if err := server.CheckRedis(cmd.Context(), url); err != nil {
		for fault := range strings.SplitSeq(err.Error(), "\n") {
			problems = append(problems, connect.Problem{What: fault, Fix: "Calls run, and at most once, only on a Redis that is up and keeps every write"})
		}
	}
	return problems
}

// remarksOn returns what may be meant, but may surprise.
func remarksOn(i connect.Invocation, h home.Home, loaded *config.Config) []string {
	hookHome, _ := i.FindHome()
	switch {
	case i.URL != "":
	case os.Getenv("AIRLOCK_URL") != "":
		return []string{"AIRLOCK_URL is set, so an agent started from this shell asks that gate instead."}
	case hookHome.Dir != h.Dir:
		return []string{"Its hook asks the gate in " + hookHome.Dir + ", not this one."}
	case loaded != nil && i.Deadline > 0 && (loaded.Timeout > i.Deadline || loaded.Timeout < 0):
		return []string{fmt.Sprintf("Its calls wait at most %s, which is less than approvals.timeout_ms. `airlock connect --deadline` raises that.", i.Deadline)}
	}
	return nil
}
