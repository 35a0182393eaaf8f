import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect, type AddressInfo } from 'node:net';

/** A person's proxy, on loopback. Whatever host is asked for, the tunnel leads to the port `answer`. By default it is refused. */
export async function startProxy(answer?: number | 'hang-up' | 'silence', tls?) {
  const asked = [];
  const server = (tls ? createSecureServer(tls) : createServer()).on('connect', ({ url, headers }, socket) => {
    asked.push({ host: url, login: headers['proxy-authorization'] });
    socket.on('error', () => {});
    if (answer === 'hang-up') return socket.end();
    if (answer === 'silence') return socket.resume().on('end', () => socket.end());
    if (!answer) return socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    const onward = connect(answer, '127.0.0.1').on('error', () => socket.destroy());
    socket.pipe(onward).pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { address: `127.0.0.1:${(server.address() as AddressInfo).port}`, asked, close: () => server.close() };
}
