// Describes the report in the frame of inspect.html.
"use strict";
const say = (words) => { document.getElementById("found").textContent += `${words};\n`; };

async function describePicture(element) {
    const image = new Image();
    await new Promise((done) => { image.onload = done; image.src = element.getAttribute("href"); });
    const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
    canvas.drawImage(image, 0, 0);
    const shade = (x, y) => (canvas.getImageData(x, y, 1, 1).data[0] < 128 ? "dark" : "light");
    say(`picture ${image.width} by ${image.height}, top right ${shade(image.width - 5, 5)}, ` +
        `bottom right ${shade(image.width - 5, image.height - 5)}`);
}

window.onload = () => {
    const page = document.getElementById("frame").contentDocument;
    say(`title ${page.querySelector("h1").textContent}`);
    say(`injected ${page.querySelectorAll("script, img, i").length}`);
    say(`overflow ${page.documentElement.scrollWidth - page.documentElement.clientWidth}`);
    for (const line of page.querySelectorAll(".line")) {
        const box = line.getBBox();
        const points = line.getAttribute("d").split("L").length - 1;
        say(`plot ${line.ownerSVGElement.getAttribute("aria-label")}: ${points} points, ` +
            `${Math.round(box.width)} by ${Math.round(box.height)}`);
    }
    for (const band of page.querySelectorAll(".band")) {
        const box = band.getBBox();
        say(`band ${band.ownerSVGElement.getAttribute("aria-label")}: ` +
            `${Math.round(box.width)} by ${Math.round(box.height)}`);
    }
    const dots = [...page.querySelectorAll(".dots")];
    say(`dots ${dots.map((path) => path.getAttribute("d").split("M").length - 1).join("+")}`);
    page.querySelectorAll("image").forEach(describePicture);
};
