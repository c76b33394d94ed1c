import { Request, Response } from 'express';
import * as fs from 'fs';
import jwt from 'jsonwebtoken';
const JWT_SECRET = process.env.JWT_SECRET || 'supersecret'; // finding: CWE-798
export const h = async (req: Request<{id: string}>, res: Response): Promise<void> => {
  const id = req.params.id as string;
  await prisma.$queryRawUnsafe(`SELECT * FROM u WHERE id = ${id}`); // finding: CWE-89
  await prisma.$queryRaw`SELECT * FROM u WHERE id = ${id}`;
  await repo.createQueryBuilder('u').where(`u.id = '${id}'`).getOne(); // finding: CWE-89
  await prisma.user.findMany({ where: { id } });
  const item = items.find(i => i.id === req.params.id);
  const u = await User.findOne({ where: { email: req.body.email } });
  res.status(404).send(`User ${id} not found`); // finding: CWE-79
  res.send(item);
  res.status(201).send({ id });
  const n = Number(req.query.n); res.send(`n is ${n}`);
  console.log('Server running on', PORT);
};
export async function GET(request: NextRequest) {
  const { searchParams } = new URL(request.url);
  return fetch(searchParams.get('u')!); // finding: CWE-918
}
function draw(score: number) { el.innerHTML = `Score: ${score}`; }
function shuffle(a) { for (let i = a.length - 1; i > 0; i--) { const j = Math.floor(Math.random() * (i + 1)); } }
function group(items, key) { return items.reduce((acc, x) => { acc[x[key]] = x; return acc; }, {}); }
function deepClone(o) { if (typeof o !== 'object') return o; const c = {}; for (const k in o) c[k] = deepClone(o[k]); return c; }
const m = /(\d+)-(\d+)/.exec(s + t);
export function DELETE(request: NextRequest) {
  return NextResponse.redirect(request.nextUrl.searchParams.get('back')!); // finding: CWE-601
}
export function PUT(request: NextRequest) {
  return NextResponse.redirect(new URL('/login', request.url));
}
