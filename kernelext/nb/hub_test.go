//go:build unix

package nb_test

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/qnnlab/qnnlab/kernelext/internal/labtest"
	"github.com/qnnlab/qnnlab/kernelext/internal/setup"
	"github.com/qnnlab/qnnlab/kernelext/nb"
)

const (
	hubBasePath = "/class/hub-prefix/"
	hubUsername = "student"
)

// hubLauncher runs JupyterHub until standard input closes, so the hub stops its
// proxy and servers even if the test process is killed.
const hubLauncher = `import os, signal, threading
from jupyterhub.app import main

def stop_on_eof():
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)

threading.Thread(target=stop_on_eof, daemon=True).start()
main()`

// openNotebookInHub starts a JupyterHub on the loopback interface, logs in
// through its login form, and opens a new notebook with the given code cells.
func openNotebookInHub(t testing.TB, sources ...string) *page {
	chromium, homeDirectory, password := findChromium(t), t.TempDir(), rand.Text()
	path := writeTestNotebook(t, homeDirectory, sources)
	baseURL := startHub(t, homeDirectory, password)

	p := startBrowser(t, chromium, path)
	p.runActions(chromedp.Navigate(baseURL + "hub/user-redirect/lab/tree/" + notebookName))
	p.runActions(chromedp.SendKeys("#username_input", hubUsername), chromedp.SendKeys("#password_input", password))
	p.clickElement("#login_submit")

	// Each redirect between the login form and JupyterLab aborts a running script,
	// so waitUntil cannot be used until JupyterLab has loaded.
	for deadline := time.Now().Add(pageTimeout); ; time.Sleep(pollInterval) {
		loaded, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool](`!!document.querySelector('.jp-Notebook')`))
		if loaded {
			break
		}
		if time.Now().After(deadline) {
			t.Fatalf("JupyterLab did not load within %v of the login; last error: %v", pageTimeout, err)
		}
	}
	p.waitForNotebook()
	return p
}

// startHub runs JupyterHub until the test ends, and returns its base URL. The
// only user is hubUsername, whose server runs in homeDirectory.
func startHub(t testing.TB, homeDirectory, password string) string {
	lab := labtest.New(t)
	cache := nb.Must(setup.OpenCache(log.New(t.Output(), "", 0)))
	hubPrefix, err := cache.EnsureCondaEnvironment(t.Context(), setup.JupyterDirectory+"-hub-5", "jupyterhub>=5,<6")
	if errors.Is(err, setup.ErrNoConda) {
		t.Skipf("requires JupyterHub, but %v", err)
	}
	labtest.Check(t, err)

	ports := findFreePorts(t, 3)
	baseURL := fmt.Sprintf("http://127.0.0.1:%d%s", ports[0], hubBasePath)
	type object = map[string]any
	hubDirectory := t.TempDir()
	writeJSONFile(t, filepath.Join(hubDirectory, "hub.json"), object{
		"JupyterHub": object{
			"bind_url":            baseURL,
			"hub_bind_url":        fmt.Sprintf("http://127.0.0.1:%d", ports[1]),
			"authenticator_class": "dummy",
			"spawner_class":       "simple",
		},
		"ConfigurableHTTPProxy":     object{"api_url": fmt.Sprintf("http://127.0.0.1:%d", ports[2])},
		"Authenticator":             object{"allow_all": false, "allowed_users": []string{hubUsername}},
		"DummyAuthenticator":        object{"password": password},
		"SimpleLocalProcessSpawner": object{"home_dir_template": homeDirectory},
		"Spawner": object{
			"ip":           "127.0.0.1",
			"http_timeout": int(pageTimeout.Seconds()),
			"environment":  prepareServerEnvironment(t, lab, cache),
		},
	})

	cmd := exec.CommandContext(t.Context(), filepath.Join(hubPrefix, "bin", "python"), "-I", "-c", hubLauncher, "--config=hub.json")
	cmd.Dir = hubDirectory
	// PATH omits the test's go command, which the kernelspec must supply.
	cmd.Env = []string{"PATH=" + filepath.Join(hubPrefix, "bin") + ":/usr/bin:/bin", "HOME=" + hubDirectory}
	var hubLog bytes.Buffer
	cmd.Stdout, cmd.Stderr = &hubLog, &hubLog
	cmd.Cancel = nb.Must(cmd.StdinPipe()).Close
	cmd.WaitDelay = time.Minute
	labtest.Check(t, cmd.Start())
	exited := make(chan struct{})
	go func() {
		// The proxy and the user's server inherit the output pipe, so Wait
		// also waits for them.
		_ = cmd.Wait()
		close(exited)
	}()
	t.Cleanup(func() {
		start := time.Now()
		<-exited // t.Context is canceled before cleanup functions run
		if elapsed := time.Since(start); elapsed > cmd.WaitDelay-time.Second {
			t.Errorf("JupyterHub, its proxy or the user's server was still running after %v", elapsed)
		}
		if t.Failed() {
			t.Logf("JupyterHub log:\n%s", &hubLog)
		}
	})
	waitForHub(t, baseURL, exited)
	return baseURL
}

// prepareServerEnvironment registers the kernel under a temporary prefix, writes
// the configuration of the user's server, and returns its environment variables.
func prepareServerEnvironment(t testing.TB, lab *labtest.Lab, cache setup.Cache) map[string]string {
	prefix := t.TempDir()
	install := lab.Command(t.Context(), "install", "--prefix", prefix)
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", install, err, output)
	}

	// These settings disable JupyterLab's network requests and its news prompt.
	type object = map[string]any
	configDirectory := filepath.Join(prefix, "etc", "jupyter")
	writeJSONFile(t, filepath.Join(configDirectory, "jupyter_server_config.json"), object{
		"ServerApp":             object{"allow_root": true},
		"LabApp":                object{"check_for_updates_class": "jupyterlab.NeverCheckForUpdate", "extension_manager": "readonly"},
		"LanguageServerManager": object{"autodetect": false},
	})
	writeJSONFile(t, filepath.Join(configDirectory, "labconfig", "default_setting_overrides.json"), object{
		"@jupyterlab/apputils-extension:notification": object{"fetchNews": "false"},
	})

	// The server has a different HOME, so it needs the paths of the test's Go caches.
	environment := map[string]string{
		"JUPYTER_PATH":        filepath.Join(prefix, "share", "jupyter"),
		"JUPYTER_CONFIG_PATH": configDirectory,
		"QNNLAB_CACHE":        cache.Dir,
	}
	goEnv := exec.CommandContext(t.Context(), "go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOENV", "GOFLAGS", "CGO_ENABLED")
	labtest.Check(t, json.Unmarshal(nb.Must(goEnv.Output()), &environment))
	for _, variable := range install.Env {
		if name, value, _ := strings.Cut(variable, "="); name == "QNNLAB_DATA" || name == "GOPROXY" {
			environment[name] = value
		}
	}
	return environment
}

// waitForHub waits until the hub's health check succeeds through the proxy.
func waitForHub(t testing.TB, baseURL string, exited <-chan struct{}) {
	client := http.Client{Timeout: 10 * time.Second}
	timeout := time.After(pageTimeout)
	for {
		if response, err := client.Get(baseURL + "hub/health"); err == nil {
			_ = response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return
			}
		}
		select {
		case <-exited:
			t.Fatal("JupyterHub exited during startup")
		case <-timeout:
			t.Fatalf("JupyterHub did not respond at %s within %v", baseURL, pageTimeout)
		case <-time.After(500 * time.Millisecond): // the proxy logs an error for each early request
		}
	}
}

// findFreePorts returns count distinct TCP ports that are free on the loopback interface.
func findFreePorts(t testing.TB, count int) (ports []int) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		labtest.Check(t, err)
		defer func() { _ = listener.Close() }()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

func writeJSONFile(t testing.TB, path string, value any) {
	labtest.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	labtest.Check(t, os.WriteFile(path, nb.Must(json.Marshal(value)), 0o600))
}
