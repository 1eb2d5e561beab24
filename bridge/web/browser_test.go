package web

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"understudy/bridge/jobs"
	"understudy/bridge/watch"
	"understudy/bridge/yarn"
	"understudy/speculator"
)

var screenshots = flag.String("screenshots", "", "a folder in which to save the pages that the browser tests see")

// A tab is Chromium on one fixture's pages.
type tab struct {
	*fixture
	ctx context.Context
}

func startBrowser(t *testing.T) context.Context {
	if testing.Short() {
		t.Skip("browser tests are not short")
	}
	path := ""
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if found, err := exec.LookPath(name); err == nil {
			path = found
		}
	}
	if path == "" {
		t.Skip("no Chromium on PATH, so the pages are not tested in a browser")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, stop := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	ctx, _ = chromedp.NewContext(ctx)
	t.Cleanup(func() { _ = chromedp.Cancel(ctx) })
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return ctx
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

func (b tab) visit(path string) {
	b.Helper()
	b.do(chromedp.Navigate(b.URL() + path))
}

// press sends a key that leads to another page.
func (b tab) press(key string) {
	b.Helper()
	if _, err := chromedp.RunResponse(b.ctx, chromedp.KeyEvent(key)); err != nil {
		b.Fatal(err)
	}
}

// search presses the slash and types. KeyEvent would send the slash's character even if the page took the key.
func (b tab) search(keys string) {
	b.Helper()
	must(chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: "/", Text: "/"}))
	b.do(chromedp.KeyEvent(keys))
}

func (b tab) value(expression string) string {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.Fatal(expression, ": ", err)
	}
	return value
}

// shows waits until the page's visible text has each of texts.
func (b tab) shows(texts ...string) {
	b.Helper()
	for _, text := range texts {
		ctx, cancel := context.WithTimeout(b.ctx, 30*time.Second)
		_, err := chromedp.Run(ctx, chromedp.Evaluate[bool](fmt.Sprintf(
			`new Promise((found) => { const look = () => document.body.innerText.includes(%q) ? found(true) : setTimeout(look, 50); look() })`, text), awaitPromise))
		if cancel(); err != nil {
			b.Fatalf("%v: no %q in:\n%s", err, text, b.value("document.body.innerText"))
		}
	}
}

func awaitPromise(p *runtime.EvaluateParams) { p.AwaitPromise = new(true) }

func (b tab) prefer(scheme string) {
	must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}))
}

func (b tab) photograph(name string) {
	if *screenshots != "" {
		writeFile(b, filepath.Join(*screenshots, name+".png"), string(must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot()))))
	}
}

func TestInChromium(t *testing.T) {
	ctx := startBrowser(t)
	for name, test := range map[string]func(tab){
		"a signed-in page follows a backup, and says when it is stale": followABackup,
		"hostile names stay text":                                      showHostileNames,
		"a large cluster works by keyboard":                            useTheKeyboard,
		"pages say why nothing is being done":                          explainIdleness,
	} {
		t.Run(name, func(t *testing.T) {
			b := tab{start(t, nil), ctx}
			b.do(chromedp.EmulateViewport(1360, 900))
			test(b)
		})
	}
}

func followABackup(b tab) {
	b.fixture = start(b.TB, site{"understudy.web.sign-in": "always"})
	job := b.open(1, 4)
	job.straggle()
	// This stands in for the browser's prompt.
	b.do(chromedp.Navigate(strings.Replace(b.URL(), "//", "//me:"+must(b.gate.token.read())+"@", 1) + "/jobs/" + job.id))
	b.shows("Straggler: "+speculator.Straggling.Text(), "in 4.5 min", "No backup: "+speculator.OnSchedule.Text())
	b.value(`document.getElementById("reason-on-schedule").focus()`)
	job.race()
	b.shows("Backup: ")
	b.photograph("race")
	expect(b, "the focus after a refresh", b.value("document.activeElement.id"), "reason-on-schedule")

	job.win()
	job.Close()
	b.shows("Backup won", "it saved about 3.5 min", "Overtaken: "+speculator.Straggling.Text(), "The job has ended")
	expect(b, "rows", b.value(`[...document.querySelectorAll("tbody th")].map((cell) => cell.innerText)`), "map 2,↳ attempt 1,map 1,map 3,map 0")
	b.stop()
	b.shows("This page is stale", "The daemon does not answer")
	b.photograph("stale")
}

func showHostileNames(b tab) {
	names := []string{
		`<img src=x onerror=alert(1)>`, `"><script>alert(1)</script>`, `' autofocus onfocus='alert(1)`, `{{.}}${1}</title><iframe>`,
		"\u202egnp.exe\x1b[2J\x00", strings.Repeat("W", 4000), "a" + strings.Repeat("\u0301", 300), "javascript:alert(1)",
	}
	names = append(names, strings.Join(slices.Concat(names[:5], names[6:], names[5:6]), " "))
	for i, name := range names {
		job := b.open(i, 4, func(info *jobs.Info) {
			info.Name, info.User, info.Source, info.Levels[0].Level, info.Levels[0].Text = name, name, jobs.Watched, speculator.LevelCautious, name
		})
		b.statuses[job.id] = watch.Status{Cause: watch.UnsafeOutput, Text: name, Err: errors.New(name)}
		job.play(30, step{state: speculator.Running, progress: 0.1, at: 30, host: name})
		b.finish(i, name)
	}
	for i, path := range []string{"/jobs/" + jobID(len(names)-1), "/history", "/?q=%22%3E%3Cimg+src%3Dx%3E", "/jobs/%3Cimg%20src=x%3E", "/"} {
		b.visit(path)
		expect(b, path+": elements", b.value(`document.querySelectorAll("main :is(img, script, iframe, [onfocus], [href^=javascript])").length`), "0")
		expect(b, path+": wider than the window", b.value(`document.documentElement.scrollWidth > innerWidth`), "false")
		expect(b, path+": fetched from elsewhere", b.value(`performance.getEntriesByType("resource").filter((r) => !r.name.startsWith(origin + "/")).length`), "0")
		b.photograph(fmt.Sprint("hostile-", i))
	}
	b.open(99, 4, func(info *jobs.Info) { info.Name = "<b id=late>arrives by refresh" })
	b.shows("<b id=late>arrives by refresh", names[0], names[1], `\u202egnp.exe\x1b[2J\x00`)
	expect(b, "the policy's hold on scripts", b.value(`(() => { try { document.body.innerHTML = "<b>" } catch (e) { return e.name } })()`), "TypeError")
}

func useTheKeyboard(b tab) {
	for i := range 999 {
		b.openBusy(i, 20+i%70, 10)
	}
	b.openBusy(4242, 100_000, 5000)
	b.setSpeeds(300)
	b.visit("/")
	b.shows("1 to 50 of 1000", "worker-00")
	b.photograph("cluster")
	b.do(chromedp.KeyEvent(kb.Tab))
	expect(b, "the first stop", b.value("document.activeElement.innerText"), "Skip to the content")

	b.search("sum 4242")
	b.press(kb.Enter)
	b.shows("1 to 1 of 1")
	b.search(strings.Repeat(kb.Tab, 4))
	b.press(kb.Enter)
	b.shows("This draws 50 of the job's 100000 tasks", "straggling 100")

	b.prefer("dark")
	defer b.prefer("light")
	expect(b, "dark mode", b.value("getComputedStyle(document.body).backgroundColor"), "rgb(20, 23, 27)")
	b.photograph("dark")
	b.search("map 4321")
	b.press(kb.Enter)
	b.shows("map 4321", "No backup: ", "This draws 1 of")
}

func explainIdleness(b tab) {
	single := b.open(1, 1)
	single.play(30, running(0, 0.1))
	b.visit("/jobs/" + single.id)
	b.shows("An opt-in would save about 3.5 min", "Backup withheld")

	b.registry.SetActing(false)
	b.state.Store(&DaemonState{DryRun: true})
	shown := b.open(2, 4)
	shown.straggle()
	b.visit("/jobs/" + shown.id)
	b.shows("Dry run.", "Would launch a backup")
	b.state.Store(&DaemonState{Paused: true})
	b.snapshot.Store(&yarn.Snapshot{Taken: time.Now().Add(-10 * time.Minute), Err: errors.New("connection refused")})
	b.shows("Paused.", "The list of jobs is stale", "connection refused")
	b.do(chromedp.Focus(chromedp.ID("freeze")), chromedp.KeyEvent(kb.Enter))
	b.shows("You have frozen it")

	b.visit("/history")
	b.shows("There are no jobs to audit")
	b.do(chromedp.EmulateViewport(400, 800))
	b.visit("/")
	expect(b, "wider than a phone", b.value(`document.documentElement.scrollWidth > innerWidth`), "false")
	b.photograph("phone")
}
