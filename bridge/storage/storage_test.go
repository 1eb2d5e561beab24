package storage

import (
	"context"
	"net"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestPathsAreReadAsHadoopReadsThem(t *testing.T) {
	for text, want := range map[string]Path{
		"jobs/a+b%0A.jhist":      {Name: "jobs/a+b%0A.jhist"},
		"./odd:/name":            {Name: "odd:/name"},
		"file:///var/jobs/":      {Name: "/var/jobs"},
		"file:/var/jobs":         {Name: "/var/jobs"},
		"hdfs:///done":           {OnHDFS: true, Name: "/done"},
		"hdfs:/done":             {OnHDFS: true, Name: "/done"},
		"HDFS://ns1":             {OnHDFS: true, Authority: "ns1", Name: "/"},
		"hdfs://nn:9000//a%2D?#": {OnHDFS: true, Authority: "nn:9000", Name: "/a%2D?#"},
	} {
		if got, err := ParsePath(text); got != want || err != nil {
			t.Errorf("ParsePath(%q) = %+v, %v; want %+v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "viewfs://cluster/done", "file://var/jobs"} {
		if _, err := ParsePath(text); err == nil {
			t.Errorf("ParsePath(%q) gave no error", text)
		}
	}
}

func TestAnAuthorityLeadsToItsNameNodes(t *testing.T) {
	settings := map[string]string{
		"fs.defaultFS": "hdfs://main", "dfs.nameservices": "main,logs",
		"dfs.ha.namenodes.main": "a,b", "dfs.namenode.rpc-address.main.a": "a:1", "dfs.namenode.rpc-address.main.b": "b:1",
		"dfs.namenode.rpc-address.logs": "c:1",
	}
	for authority, want := range map[string][]string{
		"": {"a:1", "b:1"}, "main": {"a:1", "b:1"}, "logs": {"c:1"}, "d:9": {"d:9"}, "d": {"d:8020"},
	} {
		if got, err := nameNodes(settings, authority); !slices.Equal(got, want) || err != nil {
			t.Errorf("%q leads to %v, %v; want %v", authority, got, err, want)
		}
	}
	if _, err := nameNodes(map[string]string{"fs.defaultFS": "file:///"}, ""); err == nil {
		t.Error("a local default file system gave a NameNode")
	}
}

// silentNameNode accepts connections and never answers.
func silentNameNode(t *testing.T) Path {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return Path{OnHDFS: true, Authority: listener.Addr().String(), Name: "/done"}
}

func TestASilentNameNodeTimesOut(t *testing.T) {
	path := silentNameNode(t)
	client := NewClient(t.Context(), Options{User: "ann", Timeout: 50 * time.Millisecond})
	defer client.Close()

	if _, err := client.List(path); err == nil || !strings.HasPrefix(err.Error(), "cannot reach HDFS at "+path.Authority) {
		t.Errorf("error = %v", err)
	}
}

func TestCancellingEndsAWait(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	client := NewClient(ctx, Options{User: "ann", Timeout: time.Hour})
	defer client.Close()

	if _, err := client.Open(silentNameNode(t)); err == nil {
		t.Error("no error")
	}
}
