package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Realm is the Kerberos realm of every KDC.
const Realm = "UNDERSTUDY.TEST"

// ErrNoKDC is the error of a secure start on a machine without MIT Kerberos.
var ErrNoKDC = errors.New("MIT Kerberos is not installed (Debian: krb5-kdc, krb5-admin-server and krb5-user)")

// kdcProfile serves the KDC and its clients alike. It takes the realm, address and folder.
const kdcProfile = `[libdefaults]
  default_realm = %[1]s
  dns_lookup_kdc = false
  dns_canonicalize_hostname = false
  udp_preference_limit = 1

[realms]
  %[1]s = {
    kdc = %[2]s
    kdc_listen = %[2]s
    kdc_tcp_listen = %[2]s
    database_name = %[3]s/principals
    key_stash_file = %[3]s/stash
  }

[logging]
  default = FILE:%[3]s/kdc.log
`

// A KDC is a real MIT Kerberos server on loopback, which reads none of the machine's Kerberos files.
type KDC struct {
	Dir     string // holds its database and log, and the keytabs and ticket caches that it makes
	Conf    string // a krb5.conf for its clients
	Address string // host:port

	group *group
}

// StartKDC starts a KDC with no principals. It runs until Stop or the end of this process.
func StartKDC(ctx context.Context) (*KDC, error) {
	dir, err := os.MkdirTemp("", "understudy-kdc-")
	if err != nil {
		return nil, err
	}
	g, err := newGroup(dir, false)
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	k, err := startKDC(ctx, g, dir)
	if err != nil {
		g.end()
	}
	return k, err
}

func startKDC(ctx context.Context, g *group, dir string) (*KDC, error) {
	addresses, err := freeAddresses("kdc")
	if err != nil {
		return nil, err
	}
	k := &KDC{Dir: dir, Conf: filepath.Join(dir, "krb5.conf"), Address: addresses["kdc"], group: g}
	if err := os.WriteFile(k.Conf, fmt.Appendf(nil, kdcProfile, Realm, k.Address, dir), 0o644); err != nil {
		return nil, err
	}
	if err := k.run(ctx, "kdb5_util", "create", "-s", "-P", "loopback only"); err != nil {
		return nil, err
	}
	server, err := k.command(context.Background(), "krb5kdc", "-n")
	if err != nil {
		return nil, err
	}
	exited, err := g.start(server)
	if err != nil {
		return nil, err
	}
	for {
		if conn, err := net.Dial("tcp", k.Address); err == nil {
			return k, conn.Close()
		}
		select {
		case err := <-exited:
			log, _ := os.ReadFile(filepath.Join(dir, "kdc.log")) // the status says enough without it
			return nil, fmt.Errorf("krb5kdc ended (%w): %s", err, tail(string(log)))
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// Stop ends the KDC and removes its files. It may be called twice.
func (k *KDC) Stop() { k.group.end() }

// Admin runs one command of kadmin, such as "modprinc", "-maxlife", "2s", "ann".
func (k *KDC) Admin(ctx context.Context, command ...string) error {
	return k.run(ctx, "kadmin.local", command...)
}

// AddKeytab makes principals, such as "ann" or "HTTP/localhost", and returns a file with their keys.
func (k *KDC) AddKeytab(ctx context.Context, principals ...string) (string, error) {
	keytab := k.fileFor(principals[0], ".keytab")
	for _, principal := range principals {
		if err := k.Admin(ctx, "addprinc", "-randkey", "+requires_preauth", principal); err != nil {
			return "", err
		}
	}
	return keytab, k.Admin(ctx, append([]string{"ktadd", "-k", keytab}, principals...)...)
}

// Kinit logs a principal in, and returns the file of its ticket cache.
func (k *KDC) Kinit(ctx context.Context, principal, keytab string) (string, error) {
	cache := k.fileFor(principal, ".ccache")
	return cache, k.run(ctx, "kinit", "-k", "-t", keytab, "-c", cache, principal)
}

func (k *KDC) fileFor(principal, suffix string) string {
	return filepath.Join(k.Dir, strings.ReplaceAll(principal, "/", "_")+suffix)
}

func (k *KDC) run(ctx context.Context, tool string, args ...string) error {
	cmd, err := k.command(ctx, tool, args...)
	if err != nil {
		return err
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", tool, err, output)
	}
	return nil
}

func (k *KDC) command(ctx context.Context, tool string, args ...string) (*exec.Cmd, error) {
	path, err := exec.LookPath(tool)
	if err != nil {
		// Only root has this folder on the PATH.
		if path, err = exec.LookPath(filepath.Join("/usr/sbin", tool)); err != nil {
			return nil, ErrNoKDC
		}
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = []string{"KRB5_CONFIG=" + k.Conf, "KRB5_KDC_PROFILE=" + os.DevNull}
	return cmd, nil
}
