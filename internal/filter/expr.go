package filter

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Expr is a boolean expression over words, as pytest's -k and -m take:
// "graph and not (slow or big)". It is given the test of one word.
type Expr func(has func(word string) bool) bool

// maxTokens bounds the parser's recursion, far above anything typed by hand.
const maxTokens = 10_000

var token = regexp.MustCompile(`[()]|[^()\s]+`)

// ParseExpr parses text. An empty expression is always true.
func ParseExpr(text string) (Expr, error) {
	p := &parser{tokens: token.FindAllString(text, -1)}
	if len(p.tokens) == 0 {
		return func(func(string) bool) bool { return true }, nil
	}
	if len(p.tokens) > maxTokens {
		return nil, fmt.Errorf("the expression has over %d words", maxTokens)
	}
	e := p.or()
	if len(p.tokens) > 0 {
		p.fail(`"and" or "or"`)
	}
	if p.err != nil {
		return nil, fmt.Errorf("in %q: %w", text, p.err)
	}
	return e, nil
}

// Keywords evaluates e as -k does: a word holds if it is part of any of the
// keywords, in either case.
func (e Expr) Keywords(keywords ...string) bool {
	return e(func(word string) bool {
		word = strings.ToLower(word)
		for _, k := range keywords {
			if strings.Contains(strings.ToLower(k), word) {
				return true
			}
		}
		return false
	})
}

// Words evaluates e as -m does: a word holds if it is one of the words.
func (e Expr) Words(words ...string) bool {
	return e(func(word string) bool { return slices.Contains(words, word) })
}

type parser struct {
	tokens []string
	err    error
}

func (p *parser) accept(token string) bool {
	if len(p.tokens) == 0 || p.tokens[0] != token {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

func (p *parser) fail(want string) {
	got := "the end"
	if len(p.tokens) > 0 {
		got = fmt.Sprintf("%q", p.tokens[0])
	}
	if p.err == nil {
		p.err = fmt.Errorf("expected %s, found %s", want, got)
	}
	p.tokens = nil
}

func (p *parser) or() Expr {
	left := p.and()
	if !p.accept("or") {
		return left
	}
	right := p.or()
	return func(has func(string) bool) bool { return left(has) || right(has) }
}

func (p *parser) and() Expr {
	left := p.operand()
	if !p.accept("and") {
		return left
	}
	right := p.and()
	return func(has func(string) bool) bool { return left(has) && right(has) }
}

func (p *parser) operand() Expr {
	switch {
	case p.accept("not"):
		e := p.operand()
		return func(has func(string) bool) bool { return !e(has) }
	case p.accept("("):
		e := p.or()
		if !p.accept(")") {
			p.fail(`")"`)
		}
		return e
	case len(p.tokens) == 0 || p.tokens[0] == ")" || p.tokens[0] == "and" || p.tokens[0] == "or":
		p.fail("a word")
		return nil
	}
	word := p.tokens[0]
	p.tokens = p.tokens[1:]
	return func(has func(string) bool) bool { return has(word) }
}
