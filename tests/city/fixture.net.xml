<?xml version="1.0" encoding="UTF-8"?>
<net version="1.20">
    <edge id=":j_0" function="internal">
        <lane id=":j_0_0" index="0" speed="10" length="10" shape="95,0 105,0"/>
    </edge>
    <edge id=":j_1" function="internal">
        <lane id=":j_1_0" index="0" speed="6" length="8" shape="100,-5 101,-1 105,0"/>
    </edge>
    <edge id="west" from="a" to="j">
        <lane id="west_0" index="0" disallow="truck" speed="13.89" length="99" shape="0,0 95,0"/>
    </edge>
    <edge id="südweg" from="b" to="j">
        <lane id="südweg_0" index="0" allow="bus passenger" speed="8" length="95" width="3" shape="100,-100 100,-5"/>
    </edge>
    <edge id="east" from="j" to="c">
        <lane id="east_0" index="0" allow="pedestrian" speed="2" length="95" width="2" shape="105,-2.6 200,-2.6"/>
        <lane id="east_1" index="1" speed="13.89" length="95" shape="105,0,0 200,0,2"/>
    </edge>
    <tlLogic id="j" type="static" programID="0" offset="0">
        <phase duration="9" state="rr"/>
    </tlLogic>
    <tlLogic id="j" type="static" programID="1" offset="5">
        <phase duration="20" state="Gg"/>
        <phase duration="3" state="yr"/>
    </tlLogic>
    <junction id="j" type="traffic_light" x="100" y="0" incLanes="west_0 südweg_0" intLanes=":j_0_0 :j_1_0" shape="95,2 105,2 100,-5">
        <request index="0" response="00" foes="10" cont="0"/>
        <request index="1" response="01" foes="01" cont="0"/>
    </junction>
    <connection from="südweg" to="east" fromLane="0" toLane="1" via=":j_1_0" tl="j" linkIndex="1" dir="r" state="o"/>
    <connection from="west" to="east" fromLane="0" toLane="1" via=":j_0_0" tl="j" linkIndex="0" dir="s" state="O"/>
    <connection from=":j_0" to="east" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":j_1" to="east" fromLane="0" toLane="1" dir="r" state="M"/>
</net>
