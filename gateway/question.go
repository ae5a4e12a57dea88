package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
)

// QuestionTool is the tool by which an agent asks a person something. Unless
// policy denies it, such a call is always held, and no grant lifts it.
const QuestionTool = "airlock/ask_user"

// Limits on a question, in characters.
const (
	maxQuestionChars = 10_000
	maxAnswerChars   = 2000
	maxChoiceChars   = 200
	maxChoices       = 20
)

// A Question is the arguments of a call to [QuestionTool].
type Question struct {
	Text    string `json:"question"`
	Context string `json:"context"`
	// Choices, if there are any, are the only answers.
	Choices []string `json:"choices"`
}

// Question returns what the call asks, and false if it is no question.
func (c Call) Question() (Question, bool) {
	if c.Tool != QuestionTool {
		return Question{}, false
	}
	question, err := parseQuestion(c.Args)
	return question, err == nil
}

func parseQuestion(args []byte) (q Question, err error) {
	if json.Unmarshal(args, &q) != nil || strings.TrimSpace(q.Text) == "" {
		return q, errors.New(`it needs "question" as a string, and may have "context" as a string and "choices" as a list of strings`)
	}
	if utf8.RuneCountInString(q.Text+q.Context) > maxQuestionChars {
		return q, fmt.Errorf("the question and its context may have %d characters in all", maxQuestionChars)
	}
	unfit := func(choice string) bool {
		return strings.TrimSpace(choice) == "" || utf8.RuneCountInString(choice) > maxChoiceChars
	}
	if n := len(q.Choices); n == 1 || n > maxChoices || slices.ContainsFunc(q.Choices, unfit) || len(slices.Compact(slices.Sorted(slices.Values(q.Choices)))) < n {
		return q, fmt.Errorf("choices must be 2 to %d different strings of 1 to %d characters", maxChoices, maxChoiceChars)
	}
	return q, nil
}

// forQuestion has no causes, which leaves nothing for a grant to cover.
func (v Verdict) forQuestion(call Call) Verdict {
	if call.Tool != QuestionTool || v.Action == Deny {
		return v
	}
	if _, err := parseQuestion(call.Args); err != nil {
		return Verdict{Rule: RuleBadCall, Reason: err.Error()}
	}
	return Verdict{Action: Ask, Rule: "question", Reason: "the agent has a question for you"}
}

// fits checks the parts of a decision that depend on whether call is a question.
func (d Decision) fits(call Call) error {
	question, isQuestion := call.Question()
	switch {
	case isQuestion && (d.Args != nil || d.Remember != nil):
		return fmt.Errorf("%w: a question takes an answer, not an edit or a grant", ErrBadDecision)
	case d.Answer == "":
		return nil
	case !isQuestion:
		return fmt.Errorf("%w: this request is a call, not a question, so it takes no answer", ErrBadDecision)
	case !d.Approve:
		return fmt.Errorf("%w: a denial carries a reason, not an answer", ErrBadDecision)
	case utf8.RuneCountInString(d.Answer) > maxAnswerChars || !utf8.ValidString(d.Answer):
		return fmt.Errorf("%w: the answer must be UTF-8 of at most %d characters", ErrBadDecision, maxAnswerChars)
	case len(question.Choices) > 0 && !slices.Contains(question.Choices, d.Answer):
		return fmt.Errorf("%w: the answer must be one of %q", ErrBadDecision, question.Choices)
	}
	return nil
}

type decisionKey struct{}

// DecisionOf returns, to an executor under [ApprovedCommand.Run], the decision
// that released its call. It is zero if no person was asked.
func DecisionOf(ctx context.Context) Decision {
	decision, _ := ctx.Value(decisionKey{}).(Decision)
	decision.Args = slices.Clone(decision.Args)
	return decision
}
