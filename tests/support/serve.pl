# serve.pl FOLDER: serves the folder's files over HTTP on 127.0.0.1, until GET /quit or for a minute.
# Its first line of output is the port, and each later one a path that was asked for.
use strict;
use warnings;
use IO::Socket::INET;

my $server = IO::Socket::INET->new(LocalAddr => '127.0.0.1', Listen => 5) or die "listen: $!";
$| = 1;
print $server->sockport, "\n";
alarm 60;
while (my $client = $server->accept) {
    my ($name) = (<$client> // '') =~ m{^GET /([\w.]+) } or next;
    while (<$client>) { last if /^\r?$/ }
    last if $name eq 'quit';
    print "$name\n";
    if (open my $file, '<:raw', "$ARGV[0]/$name") {
        my $body = do { local $/; <$file> };
        print $client "HTTP/1.0 200 OK\r\nContent-Length: ", length $body, "\r\n\r\n", $body;
    } else {
        print $client "HTTP/1.0 404 Not Found\r\n\r\n";
    }
}
