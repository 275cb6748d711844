// A function that is optimised, and then deoptimised by a new type.
function mix(sum, value) { return (sum * 31 + value) % 1000003; }
let sum = 0;
for (let i = 0; i < 3000000; i++)
    sum = mix(sum, i > 2000000 ? i + 0.5 : i);
console.log(sum);
