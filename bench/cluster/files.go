package cluster

import (
	"context"
	"errors"
	"path"
	"strings"

	"github.com/colinmarc/hdfs/v2"
)

// HDFS returns a new client of the cluster's file system, which the caller closes.
func (c *Cluster) HDFS() (*hdfs.Client, error) {
	options := hdfs.ClientOptions{Addresses: c.nameNodes, User: c.User}
	if c.options.Secure {
		options.KerberosClient, options.KerberosServicePrincipleName = c.security.login, hadoopPrincipal
		options.DataTransferProtection = hdfs.DataTransferProtectionAuthentication // or more, if offered
	}
	return hdfs.NewClient(options)
}

// WriteFiles makes a folder on HDFS with these files in it, by name.
func (c *Cluster) WriteFiles(ctx context.Context, dir string, files map[string][]byte) error {
	client, err := c.HDFS()
	if err != nil {
		return err
	}
	defer client.Close()
	if err := client.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for name, content := range files {
		file, err := client.Create(path.Join(dir, name))
		if err != nil {
			return err
		}
		if _, err := file.Write(content); err != nil {
			return errors.Join(err, file.Close())
		}
		err = c.Await(ctx, func() (bool, error) {
			err := file.Close()
			if hdfs.IsErrReplicating(err) { // the NameNode has yet to hear of the last block
				return false, nil
			}
			return true, err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// ReadOutput returns the part files in a job's output folder, joined in the order of their names.
func (c *Cluster) ReadOutput(dir string) ([]byte, error) {
	client, err := c.HDFS()
	if err != nil {
		return nil, err
	}
	defer client.Close()
	files, err := client.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var output []byte
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), "part-") {
			continue
		}
		part, err := client.ReadFile(path.Join(dir, file.Name()))
		if err != nil {
			return nil, err
		}
		output = append(output, part...)
	}
	return output, nil
}
