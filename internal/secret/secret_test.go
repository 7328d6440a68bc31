package secret

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/cordon-ci/cordon/internal/result"
)

func TestNames(t *testing.T) {
	for _, name := range strings.Fields(`HF_TOKEN GITHUB_TOKEN_2 PGPASSWORD MYSQL_PWD AWS_SECRET_ACCESS_KEY NGC_APIKEY KEY
		DB_PASS CREDS_PSW --api-token --apiToken --auth -Dsonar.password --client_secret`) {
		if !looksSecret(name) {
			t.Errorf("%s is not taken for a secret's name", name)
		}
	}
	for _, name := range strings.Fields(`TOKENIZERS_PARALLELISM MAX_TOKENS PWD OLDPWD PATH SSH_AUTH_SOCK GIT_AUTHOR_NAME TOKEN_FILE
		MONKEY BYPASS GIT_CONFIG_KEY_0 EOS_TOKEN --keyword --sort-key --no-auth`) {
		if looksSecret(name) {
			t.Errorf("%s is taken for a secret's name", name)
		}
	}
}

func TestMask(t *testing.T) {
	const long = "hf_abcdefghijklmnopqrstuvwxyz01234567"
	for _, c := range []struct {
		env, args, named []string
		text, want       string
	}{
		{env: []string{"HF_TOKEN=hunter2"}, text: "Bearer hunter2, hunter2.", want: "Bearer ***, ***."},
		{env: []string{"KEY=1", "USE_AUTH=false"}, text: "KEY=1 USE_AUTH=false", want: "KEY=1 USE_AUTH=false"},
		{env: []string{"PGPASSWORD=postgres"}, text: "postgres has PGPASSWORD=postgres", want: "postgres has PGPASSWORD=***"},
		{env: []string{"PGPASSWORD=postgres"}, named: []string{"pg*"}, text: "postgres", want: "***"},
		{env: []string{"APP_CREDENTIALS=/dev/null"}, text: "/dev/null", want: "/dev/null"},
		{env: []string{"DB=pg://ci:x7Kq93@db"}, text: "pg://ci:x7Kq93@db x7Kq93", want: "pg://ci:***@db ***"},
		{env: []string{"SSH_KEY=first/line\nsecond+line\n"}, text: "E  first/line\nE  second+line", want: "E  ***\nE  ***"},
		{env: []string{`PASSWORD=a'b"c\d&e`}, text: `a%27b%22c%5Cd%26e a'b\"c\\d&e a\'b"c\\d&e`, want: "*** *** ***"},
		{env: []string{"PASSWORD=Grüße-€1"}, text: `t[Gr\xfc\xdfe-\u20ac1] Gr\u00fc\u00dfe-\u20ac1`, want: "t[***] ***"},
		{env: []string{"PASSWORD=abc/123+XYZ="}, text: "/test_p_abc_123_XYZ__0", want: "/test_p_***_0"},
		{env: []string{"HF_TOKEN=" + long}, text: "/test_p_hf_abcdefghijklmnopqrst0'", want: "/test_p_***0'"},
		{env: []string{"A_KEY=abc123def", "B_KEY=def456ghi"}, text: "abc123def456ghi", want: "***"},
		{env: []string{"HF_TOKEN=" + long}, text: "'hf_abcdefghi...vwxyz01234567' hf_abcdefgh", want: "'***...***' hf_abcdefgh"},
		{env: []string{"HF_TOKEN=" + long}, text: "...rstuvwxyz0... and hf_a...567", want: "...***... and hf_a...567"},
		{env: []string{"PYTEST_ADDOPTS=-x --password x7Kq93 --token='y 8Lr04'"}, text: "x7Kq93 y 8Lr04", want: "*** ***"},
		{args: []string{"--api-token", "x7Kq93", "--url=https://h/?a=1&key=y8Lr04&b=2"}, text: "x7Kq93 y8Lr04", want: "*** ***"},
		{args: []string{"--use-token", "--verbose", "--with-auth", "secret.go"}, text: "--verbose secret.go", want: "--verbose secret.go"},
		{args: []string{"--deselect=a.py::t[n=1, key=value1]"}, text: "value1]", want: "value1]"},
		{args: []string{`run --token "$HF_TOKEN" --key $MY_KEY`}, text: "$HF_TOKEN $MY_KEY", want: "$HF_TOKEN $MY_KEY"},
		{args: []string{"--pass=forward", "--db-pass=forward"}, text: "--pass=forward --db-pass=forward", want: "--pass=forward --db-pass=***"},
		{args: []string{"--dsn=x7Kq93"}, named: []string{"--dsn"}, text: "x7Kq93", want: "***"},
	} {
		s := New(c.env, c.named)
		s.Add(c.args...)
		if got := s.Mask(c.text); got != c.want {
			t.Errorf("with %q and %q, %q is masked as %q, want %q", c.env, c.args, c.text, got, c.want)
		}
	}
}

func TestAStreamIsMaskedHoweverItIsSplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.StringMatching(`[ab1]{4,8}`), 1, 3).Draw(t, "values")
		s := New(nil, nil)
		for _, v := range values {
			s.Add("KEY=" + v)
		}
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(append(values, "a", "b", "1", "KEY=", "\n"))).Draw(t, "pieces"), "")
		var got strings.Builder
		w := s.NewWriter(&got)
		for rest := text; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "length")
			_, _ = w.Write([]byte(rest[:n]))
			rest = rest[n:]
		}
		if err := w.Flush(); err != nil || got.String() != s.Mask(text) {
			t.Fatalf("%q is streamed as %q (%v), and masked as %q", text, got.String(), err, s.Mask(text))
		}
	})
}

func TestCommandsMeanTheSameWithTheirVariables(t *testing.T) {
	env := []string{"HF_TOKEN=hf_x7Kq93", "DB=pg://ci:y8Lr04@db", "API_TOKEN=another1"}
	words := []string{"--hub=hf_x7Kq93", "--db", "pg://ci:y8Lr04@db", "--api-token=it's $z9", "--password", "postgres", "postgres", "", "${KEPT}"}
	s := New(env, nil)
	s.Add(words...)
	line := s.Shell(words...)
	if want := `--hub="$HF_TOKEN" --db "$DB" --api-token="$API_TOKEN_2" --password "$PASSWORD" postgres '' '${KEPT}'`; line != want {
		t.Errorf("the line is %s, want %s", line, want)
	}
	env = append(env, "API_TOKEN_2=it's $z9", "PASSWORD=postgres")
	sh := exec.Command("sh", "-c", `printf '%s\n' `+line)
	sh.Env = env
	if got, err := sh.Output(); err != nil || string(got) != strings.Join(words, "\n")+"\n" {
		t.Errorf("a shell reads it as %q (%v)", got, err)
	}

	stored, variables := s.Refer(words)
	if _, err := Restore(stored[0], variables, func(string) string { return "" }); err == nil || !strings.Contains(err.Error(), "set HF_TOKEN") {
		t.Errorf("without its variable, the error is %v", err)
	}
	for i, word := range stored {
		stored[i], _ = Restore(word, variables, func(name string) string { return New(env, nil).inherited[name] })
	}
	if !slices.Equal(stored, words) {
		t.Errorf("restored as %q", stored)
	}
}

func TestMaskedKeepsIdentifiersAndItsArgument(t *testing.T) {
	s := New([]string{"A=failed", "B=test_key"}, []string{"A", "B"})
	build := func(text string) *result.Result {
		return &result.Result{
			Test:     result.Test{ID: "a::test_key", Matrix: map[string]string{"K": text, "L": "plain"}},
			Status:   result.Failed,
			Log:      "1-test_key.log",
			Findings: []result.Finding{{Signature: "test_key", Detail: text}},
			Attempts: []result.Attempt{{}, {Message: text, Details: result.Details{Raised: []string{text}}}},
		}
	}
	original := build("failed test_key")
	if diff := cmp.Diff(build("*** ***"), Masked(s, original)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(build("failed test_key"), original); diff != "" {
		t.Error("the argument was changed:", diff)
	}
}
